"""A study's file and its sheets, and the paths by which a saved workflow finds them again."""

import os
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path

from orangecontrib.kiedra.bridge.sources import SAMPLES, Source, from_file


@dataclass(frozen=True)
class StudyFiles:
    """`sheets` may have a ``pheno`` and a ``covar``. A `folder` is the workflow's, once saved."""

    table: Path | None = None
    sheets: Mapping[str, Path] = field(default_factory=dict)

    @classmethod
    def located(
        cls, path: str, last_seen: str, sheets: Mapping[str, Sequence[str]], folder: str | None
    ) -> StudyFiles:
        """From what `stored` gave."""
        table = _locate(folder, path, last_seen) if path else None
        return cls(table, {key: _locate(folder, *paths) for key, paths in sheets.items()})

    def stored(self, folder: str | None) -> tuple[str, str, dict[str, list[str]]]:
        """The table's name in a workflow, where it was last seen, and those two for each sheet."""
        path, last_seen = _stored(folder, self.table) if self.table else ("", "")
        return path, last_seen, {key: _stored(folder, file) for key, file in self.sheets.items()}

    def with_table(self, name: str | Path) -> StudyFiles:
        return replace(self, table=Path(name).resolve())

    def with_sheet(self, key: str, name: str | Path | None) -> StudyFiles:
        """None removes it."""
        others = {other: file for other, file in self.sheets.items() if other != key}
        return replace(self, sheets=others | ({} if name is None else {key: Path(name).resolve()}))

    def exist(self) -> bool:
        return all(file.is_file() for file in (self.table, *self.sheets.values()) if file)

    def read(self) -> Source:
        assert self.table is not None
        return from_file(self.table, self.sheets.get("pheno"), self.sheets.get("covar"))


def _stored(folder: str | None, file: Path) -> list[str]:
    """Orange's own samples go by name, and other files from the workflow's folder."""
    if file.parent == SAMPLES:
        return [file.name, ""]
    path = file
    if folder:
        with suppress(ValueError):  # on Windows, no path leads to another drive
            path = Path(os.path.relpath(file, Path(folder).resolve()))
    return [path.as_posix(), file.as_posix()]


def _locate(folder: str | None, path: str, last_seen: str) -> Path:
    """Beside the workflow, where it last was, or among Orange's samples."""
    places = [Path(folder or "", path), Path(last_seen), SAMPLES / path]
    return next((place for place in places if place.is_file()), places[0]).resolve()
