"""Pieces of the sentences that tell what was done to a table."""

from collections.abc import Iterable, Sequence
from math import floor, log10

SHOWN = 8
_LONGEST = 100
IGNORED_WEIGHTS = "The rows have weights, which were ignored: each row counts once."


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def listed(names: Iterable[object], most: int = SHOWN) -> str:
    """Quote the first few names and count the rest."""
    return _first([_quoted(name) for name in names], most)


def numbered(numbers: Iterable[int]) -> str:
    return _first([str(number) for number in numbers], SHOWN)


def rounded(*groups: Sequence[float]) -> list[list[str]]:
    """With one number of decimals: three digits for the smallest, or more to part a group's own."""
    sizes = [abs(each) for group in groups for each in group if each] or [1]
    least = max(min(sizes), max(sizes) / 10)
    if not 1e-4 < max(sizes) < 1e9:
        return [[f"{each:.3g}" for each in group] for group in groups]
    first = max(2 - floor(log10(least)), 0)
    for decimals in range(first, first + 4):
        lines = [[f"{each:z.{decimals}f}" for each in group] for group in groups]
        if all(len({*line}) == len({*group}) for line, group in zip(lines, groups, strict=True)):
            break
    while any(lines) and all("." in text and text[-1] in "0." for line in lines for text in line):
        lines = [[text[:-1] for text in line] for line in lines]
    return lines


def _quoted(name: object) -> str:
    text = str(name)
    return f"'{text}'" if len(text) <= _LONGEST else f"'{text[:_LONGEST]}…'"


def _first(items: list[str], most: int) -> str:
    rest = len(items) - most
    return ", ".join(items[:most]) + (f" and {rest:,} more" if rest > 0 else "")


class Remarks(dict[str, list[str]]):
    """Column names by what happened to them, so that a wide table gets one note for each kind."""

    def add(self, remark: str, name: str, detail: str = "") -> None:
        self.setdefault(remark, []).append(_quoted(name) + (f" ({detail})" if detail else ""))

    def notes(self) -> list[str]:
        return [f"{remark}: {_first(names, SHOWN)}." for remark, names in self.items()]
