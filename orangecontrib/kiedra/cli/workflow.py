"""`kiedra workflow`: the findings of a saved workflow."""

import signal
import sys
import traceback
from argparse import Namespace

from Orange.data import Table
from orangewidget.workflow.widgetsscheme import WidgetsScheme

from orangecontrib.kiedra.bridge.signals import StudyResult
from orangecontrib.kiedra.cli import headless
from orangecontrib.kiedra.cli.options import find_workflow
from orangecontrib.kiedra.cli.printing import print_findings, print_table, printable, tell


def main(options: Namespace) -> int:
    path = find_workflow(options.workflow)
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
            printed = _print_results(outputs, options.json)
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


def _print_comparison(summary: Table) -> None:
    """One column per optimizer, which fits a terminal better than one per measure."""
    variables = (*summary.domain.metas, *summary.domain.variables)
    lines = [[v.name, *(str(row[v]) for row in summary)] for v in variables]
    print_table(lines[0], lines[1:])
