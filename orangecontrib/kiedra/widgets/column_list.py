"""The list of a table's columns in Study Data. Cells are worked out only when they are shown."""

from collections.abc import Mapping
from html import escape
from typing import Any

import pandas as pd
from AnyQt.QtCore import QAbstractTableModel, QModelIndex, Qt
from AnyQt.QtGui import QFont, QPalette
from AnyQt.QtWidgets import QApplication

from orangecontrib.kiedra.data.design import FEATURE, IGNORED, TARGET, Designed

HEADINGS = ("Column", "Role", "Type", "Missing", "Values or remark")
ROOT = QModelIndex()


def describe(cells: pd.Series) -> tuple[str, str, str]:
    """A column's type, its values and its share of missing cells."""
    missing = cells.isna().mean()
    gaps = f"{max(missing, 0.001):.1%}" if missing else ""
    if isinstance(cells.dtype, pd.CategoricalDtype):
        labels = cells.cat.categories
        return "categorical", ", ".join(labels[:5]) + (", …" if len(labels) > 5 else ""), gaps
    numbers = cells.dropna().unique()
    if len(numbers) <= 3:
        return "numeric", ", ".join(f"{number:g}" for number in sorted(numbers)), gaps
    return "numeric", f"{numbers.min():g} to {numbers.max():g}", gaps


class ColumnList(QAbstractTableModel):
    """One row for each column whose name or remark holds the text searched for."""

    def __init__(self) -> None:
        super().__init__()
        self.names: list[str] = []
        self._search = ""
        self.clear()

    def clear(self) -> None:
        self.show(pd.DataFrame(), Designed(pd.DataFrame()), {})

    def show(self, source: pd.DataFrame, designed: Designed, remarks: Mapping[str, str]) -> None:
        """List the columns of `source`, also those that were filtered out, and any added noise."""
        self._source, self._designed = source, designed
        self._remarks = dict(remarks)
        self._remarks |= {name: f"left out: {why}" for name, why in designed.left_out.items()}
        self._described: dict[str, tuple[str, str, str]] = {}
        names = dict.fromkeys([*source.columns.tolist(), *designed.frame.columns.tolist()])
        # In a wide table, the few columns that are special would be lost among the others.
        special = {name for name, role in designed.roles.items() if role != FEATURE}
        self._all = sorted(
            names,
            key=lambda name: (
                designed.roles.get(name) != TARGET,
                name not in special,
                name not in self._remarks,
            ),
        )
        self.search(self._search)

    def search(self, text: str) -> None:
        self.beginResetModel()
        self._search = text = text.casefold()
        self.names = [
            name
            for name in self._all
            if text in f"{name}\n{self._remarks.get(name, '')}".casefold()
        ]
        self.endResetModel()

    def rowCount(self, parent: QModelIndex = ROOT) -> int:
        return 0 if parent.isValid() else len(self.names)

    def columnCount(self, parent: QModelIndex = ROOT) -> int:
        return 0 if parent.isValid() else len(HEADINGS)

    def headerData(self, section: int, orientation: int, role: int = Qt.DisplayRole) -> Any:
        shown = orientation == Qt.Horizontal and role == Qt.DisplayRole
        return HEADINGS[section] if shown else None

    def data(self, index: QModelIndex, role: int = Qt.DisplayRole) -> Any:
        name = self.names[index.row()]
        part = self._designed.roles.get(name, FEATURE)
        if role in (Qt.DisplayRole, Qt.ToolTipRole):
            kind, values, gaps = self._description(name)
            text = (name, part, kind, gaps, self._remarks.get(name) or values)[index.column()]
            return text if role == Qt.DisplayRole else f"<p>{escape(text)}</p>" if text else None
        if role == Qt.ForegroundRole and (part == IGNORED or name in self._designed.left_out):
            return QApplication.palette().brush(QPalette.PlaceholderText)
        if role == Qt.FontRole and part not in (FEATURE, IGNORED):
            font = QFont()
            font.setBold(True)
            return font
        return None

    def _description(self, name: str) -> tuple[str, str, str]:
        if name not in self._described:
            frame = self._source if name in self._source.columns else self._designed.frame
            kind, values, gaps = describe(frame[name])
            if self._designed.classes and self._designed.roles.get(name) == TARGET:
                kind = "classes"
            self._described[name] = kind, values, gaps
        return self._described[name]
