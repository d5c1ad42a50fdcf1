"""`kiedra workflow`: the findings of a saved workflow."""

import signal
import sys
import traceback
from argparse import Namespace
from dataclasses import replace
from pathlib import Path

from Orange.data import Table
from orangewidget.workflow.widgetsscheme import WidgetsScheme

from orangecontrib.kiedra.bridge.signals import StudyResult
from orangecontrib.kiedra.cli import headless
from orangecontrib.kiedra.cli.options import find_workflow
from orangecontrib.kiedra.cli.printing import print_findings, print_table, printable, tell
from orangecontrib.kiedra.cli.saving import prepare_folder, save
from orangecontrib.kiedra.views.provenance import Provenance


def main(options: Namespace) -> int:
    path = find_workflow(options.workflow)
    if options.out is not None:
        prepare_folder(options.out, [path])
    # Qt would take a KeyboardInterrupt, or a widget's exception, as a reason to abort.
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    crashes: list[BaseException] = []
    sys.excepthook = lambda _kind, error, _trace: crashes.append(error)
    try:
        with (
            headless.session() as registry,
            headless.opened(path, registry, options.allow_code) as workflow,
        ):
            outputs = headless.run(workflow)
            failed = _tell_messages(workflow)
            try:
                printed = _print_results(outputs, options.json)
            finally:  # A closed pipe must not cost the files.
                if options.out is not None:
                    _save_results(outputs, options.out, Provenance.of_files([path], options.line))
    finally:
        sys.excepthook = sys.__excepthook__
    for error in crashes:
        tell(f"kiedra: A widget failed: {traceback.format_exception_only(error)[-1].strip()}")
    if failed or crashes:
        return 1
    if not printed:
        raise ValueError(f"{path.name} gave no findings; connect data to a Kiedra widget in it.")
    return 0


def _tell_messages(workflow: WidgetsScheme) -> bool:
    """Pass on the widgets' warnings and errors, and say whether there was an error."""
    failed = False
    for node in workflow.nodes:
        for message in node.state_messages():
            if message.contents and message.severity >= message.Warning:
                tell(f"{node.title}: {message.contents}")
                failed |= message.severity == message.Error
    return failed


def _print_results(outputs: headless.Outputs, as_json: bool) -> bool:
    printed = False
    for (node, channel), value in outputs.items():
        comparison = channel == "Summary" and isinstance(value, Table) and not as_json
        if not (comparison or isinstance(value, StudyResult)):
            continue
        if printed and not as_json:
            print()
        if comparison:
            print(printable(node.title))
            _print_comparison(value)
        else:
            print_findings(value.findings, as_json)
        printed = True
    return printed


def _save_results(outputs: headless.Outputs, out: Path, workflow: Provenance) -> None:
    studies = [value for value in outputs.values() if isinstance(value, StudyResult)]
    for number, study in enumerate(studies, 1):
        folder = out / str(number) if len(studies) > 1 else out
        provenance = replace(workflow, inputs=(*workflow.inputs, study.source))
        save(folder, study.findings, study.associations, study.model, provenance)


def _print_comparison(summary: Table) -> None:
    """One column per optimizer, which fits a terminal better than one per measure."""
    variables = (*summary.domain.metas, *summary.domain.variables)
    lines = [[v.name, *(str(row[v]) for row in summary)] for v in variables]
    print_table(lines[0], lines[1:])
