"""Where a table starts among the first rows of a file, and what its header declares."""

import re
from dataclasses import dataclass, field
from itertools import pairwise

from .cells import MISSING, is_number

_TYPE = re.compile(r"|[cdnst]|continuous|discrete|string|text|time|numeric|categorical")
_FLAG = re.compile(r"[cmiw]|class|meta|ignore|weight|.+=.*")
_PREFIX = re.compile(r"([cmiw]|[CDNST]|[cmiw][CDNST]|[CDNST][cmiw])#(.+)")
# By precedence. Study Data's roles are saved as flags, when Orange saves its table.
_ROLES = {
    "group": {"kiedra=group"},
    "ignore": {"i", "ignore", "kiedra=ignored"},
    "meta": {"m", "meta"},
    "weight": {"w", "weight"},
    "time": {"_time_to_event_var=time"},  # the mark of Orange's Survival Analysis add-on
    "target": {"c", "class"},
    "keep": {"kiedra=kept"},
}


@dataclass
class Header:
    """`skip` rows come before the data; the other fields hold positions of columns."""

    names: list[str]
    skip: int
    roles: dict[str, list[int]] = field(default_factory=lambda: {role: [] for role in _ROLES})
    nominal: list[int] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)

    def declare(self, at: int, kind: str, flags: list[str]) -> None:
        """Take in a column's type and flags, in the words of Orange's format."""
        if kind in ("d", "discrete", "categorical") or not _TYPE.fullmatch(kind):
            self.nominal.append(at)
        if kind in ("s", "string", "text") and not _ROLES["target"] & {*flags}:
            flags = [*flags, "meta"]
        if role := next((role for role, words in _ROLES.items() if words & {*flags}), None):
            self.roles[role].append(at)


def find_header(rows: list[list[str]]) -> Header:
    """Pass over titles and empty rows, and read the names and any declarations."""
    rows = [[" ".join(cell.split()) for cell in row] for row in rows]
    start = 0 if _declares(rows[1:3]) and sum(map(bool, rows[0])) > 1 else _first_full_row(rows)
    names, below = rows[start], [row for row in rows[start + 1 :] if any(row)]
    header = Header(names, start + 1)
    if titles := sum(any(row) for row in rows[:start]):
        header.notes.append(f"Lines above the table were skipped: {titles}.")
    if _declares(rows[start + 1 : start + 3]):
        header.skip += 2
        kinds, flags = (row + [""] * len(names) for row in rows[start + 1 : start + 3])
        for at in range(len(names)):
            header.declare(at, kinds[at], flags[at].split())
    elif _is_data(names, below):
        header.names, header.skip = [f"x{at}" for at in range(len(names))], start
        header.notes.append("The table has no header, so its columns are called x0, x1, ...")
    elif below and all(len(row) == len(names) + 1 for row in below) and any(r[-1] for r in below):
        header.names = ["row name", *names]  # as R writes a table
    else:
        for at, name in enumerate(names):
            if match := _PREFIX.fullmatch(name):
                letters, names[at] = match.groups()
                header.declare(at, "".join(filter(str.isupper, letters)).lower(), list(letters))
    return header


def _first_full_row(rows: list[list[str]]) -> int:
    filled = [sum(map(bool, row)) for row in rows]
    usual = sorted(filled)[len(filled) * 3 // 4] if rows else 0
    full = [at for at, cells in enumerate(filled) if cells > max(1, usual / 2)]
    if not full:
        raise ValueError("it holds no table; give a header and rows of two or more columns")
    for at, following in pairwise(full):
        # A title with a separator in it is followed by a fuller row of names.
        remark = rows[at][0].startswith("#") or filled[at] < filled[following]
        if not remark or _is_data(rows[following], rows[following + 1 :], partly=True):
            return at
    return full[0]


def _declares(rows: list[list[str]]) -> bool:
    """Whether these are the second and third row of Orange's header."""
    if len(rows) < 2 or not (any(rows[0]) or any(rows[1])):
        return False
    return all(_TYPE.fullmatch(kind) or " " in kind for kind in rows[0]) and all(
        _FLAG.fullmatch(flag) for cell in rows[1] for flag in re.split(r"(?<!\\) ", cell) if flag
    )


def _is_data(row: list[str], below: list[list[str]], partly: bool = False) -> bool:
    """Whether the cells are numbers, or words that come again in their column."""
    if row == [str(at) for at in range(len(row))] and len(row) > 3:
        return False  # the names that pandas gives to unnamed columns
    below = [other for other in below if other != row]
    like_data = (
        is_number(cell.replace(",", "."))
        or (cell.casefold() in MISSING and not partly)
        or (cell and any(other[at : at + 1] == [cell] for other in below))
        for at, cell in enumerate(row)
    )
    return any(like_data) if partly else all(like_data)
