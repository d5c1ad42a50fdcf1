"""What the commands print. Results go to standard output, and all else to standard error."""

import json
import re
import shutil
import sys
import textwrap
from collections.abc import Sequence
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from orangecontrib.kiedra.study.findings import Findings

INTERRUPTED = 130
# Control characters, and those that reorder text, let a column's name rewrite the terminal.
_UNSAFE = re.compile("[\x00-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")


def printable(text: str) -> str:
    """Text with its control characters written as escapes."""
    return _UNSAFE.sub(lambda match: match[0].encode("unicode_escape").decode(), text)


def tell(message: str) -> None:
    print(printable(message), file=sys.stderr)


def print_findings(findings: Findings, as_json: bool) -> None:
    from orangecontrib.kiedra.study.summary import (
        describe_stand_ins,
        format_p,
        in_rank_order,
        summarise,
    )
    from orangecontrib.kiedra.views.network import link_name

    if as_json:
        print(json.dumps(findings.to_dict()))
        return
    print(f"{findings.method} on {printable(findings.target)}\n")
    for sentence in summarise(findings):
        _print_wrapped(sentence)
    if findings.signals:
        signals = [
            (" × ".join(each.features), format_p(each.p_value), describe_stand_ins(each))
            for each in findings.signals
        ]
        print_table(("Signal", "Adjusted p", "Stand-ins"), signals)
    if findings.selected:
        by_name = {feature.name: feature for feature in findings.features}
        rows = [
            (f.name, f"{f.relevance:.2f}", f"{f.stability:.0%}", format_p(f.p_value))
            for f in map(by_name.__getitem__, in_rank_order(findings, findings.selected))
        ]
        print_table(("Selected", "Relevance", "Stability", "Adjusted p"), rows)
    if findings.interactions:
        rows = [
            (link_name(i), i.kind, f"{i.strength:.3f}", format_p(i.p_value))
            for i in findings.interactions
        ]
        print_table(("Dependency", "Kind", "Strength", "Adjusted p"), rows)
    if findings.notes:
        print("\nNotes")
        for note in findings.notes:
            _print_wrapped(note, bullet="- ")


def print_table(header: Sequence[str], rows: Sequence[Sequence[str]]) -> None:
    lines = [[printable(cell) for cell in row] for row in (header, *rows)]
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    print()
    for line in lines:
        print("  ".join(map(str.ljust, line, widths, strict=True)).rstrip())


def _print_wrapped(text: str, bullet: str = "") -> None:
    # Not for a file or a pipe, where a whole sentence on a line is easier to search.
    width = min(shutil.get_terminal_size().columns, 100) if sys.stdout.isatty() else sys.maxsize
    indent = " " * len(bullet)
    print(textwrap.fill(printable(text), width, initial_indent=bullet, subsequent_indent=indent))
