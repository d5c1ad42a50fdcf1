"""The list of a table's columns in Study Data. Cells are worked out only when they are shown."""

from collections.abc import Mapping
from html import escape
from typing import Any

import numpy as np
import pandas as pd
from AnyQt.QtCore import QAbstractTableModel, QModelIndex, Qt
from AnyQt.QtGui import QFont, QPalette
from AnyQt.QtWidgets import QApplication

from orangecontrib.kiedra.data.dates import date_of
from orangecontrib.kiedra.data.design import FEATURE, GROUP, IGNORED, TARGET, Designed
from orangecontrib.kiedra.data.formats import DATES, LABELS, PLAIN, Format
from orangecontrib.kiedra.data.on_disk import ON_DISK, OnDisk
from orangecontrib.kiedra.data.wording import counted

HEADINGS = ("Column", "Role", "Read as", "Missing", "Values or remark")
ROOT = QModelIndex()


def describe(cells: pd.Series, format: Format | None) -> tuple[str, str, str]:
    """A column's reading, its values and its share of missing cells."""
    missing = cells.isna().mean()
    gaps = f"{max(missing, 0.001):.1%}" if missing else ""
    if isinstance(cells.dtype, pd.CategoricalDtype):
        labels = cells.cat.categories
        values = ", ".join(map(str, labels[:5])) + (", …" if len(labels) > 5 else "")
        return str(format or LABELS), values, gaps
    format, numbers = format or PLAIN, np.sort(cells.dropna().unique())
    spell = date_of if format.kind == DATES else "{:g}".format
    values = (
        ", ".join(map(spell, numbers))
        if len(numbers) <= 3
        else " to ".join(map(spell, numbers[[0, -1]]))
    )
    return str(format), values, gaps


class Columns:
    """All columns, also those that were filtered out, and any added noise.

    A genome has a name for each SNP, so make this off the GUI thread.
    """

    def __init__(self, designed: Designed, remarks: Mapping[str, str]) -> None:
        self.designed, self._on_disk = designed, OnDisk.of(designed.whole)
        self.roles = {**designed.roles, **dict.fromkeys(designed.grouped_by, GROUP)}
        self.remarks = dict(remarks)
        self.remarks |= {name: f"left out: {why}" for name, why in designed.left_out.items()}
        self.remarks |= dict.fromkeys(designed.grouped_by, "seems to name the patient")
        self.remarks |= {n: each.problem for n, each in designed.formats.items() if each.problem}
        self._described: dict[str, tuple[str, str, str]] = {}
        names = dict.fromkeys([*designed.whole.columns.tolist(), *designed.frame.columns.tolist()])
        # In a wide table, the few columns that are special would be lost among the others.
        special = {name for name, role in self.roles.items() if role != FEATURE}
        self._names = sorted(
            names,
            key=lambda name: (
                designed.roles.get(name) != TARGET,
                name not in special,
                name not in self.remarks,
                designed.formats.get(name, PLAIN) in (PLAIN, Format(LABELS)),
            ),
        )
        if self._on_disk:
            snps = self._on_disk.bed.sites.names[self._on_disk.snps(designed.whole)]
            self._names += snps.tolist()
        self._lines = [f"{name}\n{self.remarks.get(name, '')}".casefold() for name in self._names]

    def holding(self, text: str) -> list[str]:
        """Those whose name or remark holds the text."""
        if not (text := text.casefold()):
            return self._names
        return [name for name, line in zip(self._names, self._lines, strict=True) if text in line]

    def description(self, name: str) -> tuple[str, str, str]:
        if name not in self._described:
            designed = self.designed
            kind, values, gaps = describe(self._cells(name), designed.formats.get(name))
            if self._on_disk and name == ON_DISK:
                kind, values = "genotypes", counted(len(self._on_disk.bed.sites.names), "SNP")
            if (outcome := designed.description) and designed.roles.get(name) == TARGET:
                kind = "event" if outcome.time else outcome.outcome
                values = ", ".join(outcome.classes) or values
            self._described[name] = kind, values, gaps
        return self._described[name]

    def _cells(self, name: str) -> pd.Series:
        for frame in self.designed.whole, self.designed.frame:
            if name in frame.columns:
                return frame[name]
        assert self._on_disk is not None
        return self._on_disk.columns(self._on_disk.bed.sites.names.get_indexer([name]))[name]


class ColumnList(QAbstractTableModel):
    """One row for each column that holds the text searched for."""

    def __init__(self) -> None:
        super().__init__()
        self.names: list[str] = []
        self._search = ""
        self.clear()

    def clear(self) -> None:
        self.show(Columns(Designed(pd.DataFrame(), pd.DataFrame()), {}))

    def show(self, columns: Columns) -> None:
        self._columns = columns
        self.search(self._search)

    def search(self, text: str) -> None:
        self.beginResetModel()
        self._search, self.names = text, self._columns.holding(text)
        self.endResetModel()

    def rowCount(self, parent: QModelIndex = ROOT) -> int:
        return 0 if parent.isValid() else len(self.names)

    def columnCount(self, parent: QModelIndex = ROOT) -> int:
        return 0 if parent.isValid() else len(HEADINGS)

    def headerData(self, section: int, orientation: int, role: int = Qt.DisplayRole) -> Any:
        shown = orientation == Qt.Horizontal and role == Qt.DisplayRole
        return HEADINGS[section] if shown else None

    def data(self, index: QModelIndex, role: int = Qt.DisplayRole) -> Any:
        name, columns = self.names[index.row()], self._columns
        part = columns.roles.get(name, FEATURE)
        if role in (Qt.DisplayRole, Qt.ToolTipRole):
            kind, values, gaps = columns.description(name)
            text = (name, part, kind, gaps, columns.remarks.get(name) or values)[index.column()]
            return text if role == Qt.DisplayRole else f"<p>{escape(text)}</p>" if text else None
        if role == Qt.ForegroundRole and (
            part == IGNORED or (part != GROUP and name in columns.designed.left_out)
        ):
            return QApplication.palette().brush(QPalette.PlaceholderText)
        if role == Qt.FontRole and part not in (FEATURE, IGNORED):
            font = QFont()
            font.setBold(True)
            return font
        return None
