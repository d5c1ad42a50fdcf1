"""What the commands print. Results go to standard output, and all else to standard error."""

import json
import re
import shlex
import shutil
import subprocess
import sys
import textwrap
from collections.abc import Sequence
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from orangecontrib.kiedra.study.findings import Findings

INTERRUPTED = 130
# Control characters, and those that reorder text, let a column's name rewrite the terminal.
_UNSAFE = re.compile("[\x00-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")


def use_utf8() -> None:
    """On Windows, a file or a pipe would get the local code page, which lacks most letters."""
    for stream in sys.stdout, sys.stderr:
        stream.reconfigure(encoding="utf-8", errors="backslashreplace")  # type: ignore[union-attr]


def command_line(arguments: Sequence[str]) -> str:
    """Quoted so that it can be typed again; Windows's shell knows no single quotes."""
    join = subprocess.list2cmdline if sys.platform == "win32" else shlex.join
    return join(["kiedra", *arguments])


def printable(text: str) -> str:
    """Text with its control characters written as escapes."""
    return _UNSAFE.sub(lambda match: match[0].encode("unicode_escape").decode(), text)


def tell(message: str) -> None:
    print(printable(message), file=sys.stderr)


def print_findings(findings: Findings, as_json: bool) -> None:
    """About one screen: the answer, one table, and the notes."""
    from orangecontrib.kiedra.study.summary import summarise
    from orangecontrib.kiedra.views.tables import brief_table

    if as_json:
        print(json.dumps(findings.to_dict()))
        return
    for sentence in summarise(findings, brief=True):
        _print_wrapped(sentence)
    if (table := brief_table(findings)).rows:
        print_table(table.header, table.rows)
        _print_wrapped(table.caption)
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
