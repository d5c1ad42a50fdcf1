"""Pieces of the sentences that tell what was done to a table."""

from collections.abc import Iterable

SHOWN = 8


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def listed(names: Iterable[object]) -> str:
    """Quote the first few names and count the rest."""
    quoted = [f"'{name}'" for name in names]
    rest = len(quoted) - SHOWN
    return ", ".join(quoted[:SHOWN]) + (f" and {rest:,} more" if rest > 0 else "")


class Remarks(dict[str, list[str]]):
    """Column names by what happened to them, so that a wide table gets one note for each kind."""

    def add(self, remark: str, name: str) -> None:
        self.setdefault(remark, []).append(name)

    def notes(self) -> list[str]:
        return [f"{remark}: {listed(names)}." for remark, names in self.items()]
