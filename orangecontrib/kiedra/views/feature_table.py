"""The features of a study as a table that sorts, at any length."""

from collections.abc import Collection, Iterable
from typing import Any

import numpy as np
from AnyQt.QtCore import QAbstractTableModel, QItemSelection, QItemSelectionModel, QModelIndex, Qt
from AnyQt.QtGui import QColor, QFont
from AnyQt.QtWidgets import QApplication, QTableView
from Orange.widgets import gui

from orangecontrib.kiedra.study.quoting import capitalised
from orangecontrib.kiedra.views.background import awaited
from orangecontrib.kiedra.views.feature_rows import (
    COLUMNS,
    EFFECT,
    NAME,
    RELEVANCE,
    RELIEF,
    STABILITY,
    FeatureRows,
)
from orangecontrib.kiedra.views.long_table import LongTable
from orangecontrib.kiedra.views.marks import BLUE, ORANGE
from orangecontrib.kiedra.views.network import describe_feature
from orangecontrib.kiedra.views.picture_view import as_tooltip
from orangecontrib.kiedra.views.spreadsheet import inert

_TELLS_LARGE = (EFFECT, RELEVANCE, STABILITY, RELIEF)
_MEASURED_ROWS = 60  # from which the columns take their widths


class FeatureModel(QAbstractTableModel):
    """`order` and `features` are the `rows` as they are shown. The `chosen` features are bold."""

    def __init__(self) -> None:
        super().__init__()
        self.chosen: Collection[str] = ()
        self._sorting = RELEVANCE, Qt.DescendingOrder
        self.set_rows(FeatureRows.of())

    def set_rows(self, rows: FeatureRows) -> None:
        self._arrange(rows, *self._sorting)

    def set_chosen(self, names: Collection[str]) -> None:
        self.chosen = names
        if len(self.features):
            self.dataChanged.emit(self.index(0, NAME), self.index(len(self.features) - 1, NAME))

    def sort(self, column: int, order: Any = Qt.AscendingOrder) -> None:
        self._arrange(self.rows, column, order)

    def _arrange(self, rows: FeatureRows, column: int, order: Any) -> None:
        self.beginResetModel()
        self.rows, self._sorting = rows, (column, order)
        self.order = rows.order(column, order == Qt.DescendingOrder)
        self.features = rows.features[self.order]
        self.endResetModel()

    def rowCount(self, parent: QModelIndex | None = None) -> int:
        return 0 if parent is not None and parent.isValid() else len(self.features)

    def columnCount(self, parent: QModelIndex | None = None) -> int:
        return len(COLUMNS)

    def headerData(self, section: int, orientation: Any, role: Any = Qt.DisplayRole) -> Any:
        if orientation == Qt.Horizontal and role == Qt.InitialSortOrderRole:
            return Qt.DescendingOrder if section in _TELLS_LARGE else Qt.AscendingOrder
        if orientation != Qt.Horizontal or role != Qt.DisplayRole:
            return None
        effects = (each.effect for each in self.rows.features[:_MEASURED_ROWS] if each.effect)
        effect = next(effects, None) if section == EFFECT else None
        return f"{capitalised(effect.kind)} (95% interval)" if effect else COLUMNS[section]

    def data(self, index: QModelIndex, role: Any = Qt.DisplayRole) -> Any:
        feature, column = self.features[index.row()], index.column()
        is_kept = feature.role == "kept"
        if role == Qt.DisplayRole:
            return self.rows.text(self.order[index.row()], column)
        if role == Qt.ToolTipRole:
            return as_tooltip(describe_feature(feature))
        if role == Qt.FontRole:
            font = QFont()
            font.setBold(column == NAME and feature.name in self.chosen)
            font.setItalic(is_kept)
            return font
        if role == Qt.BackgroundRole and is_kept:
            return QColor(f"#30{ORANGE[1:]}")
        if role == gui.BarRatioRole and column == RELEVANCE and not is_kept:
            return feature.relevance
        if role == gui.BarBrushRole:
            return QColor(BLUE)
        if role == Qt.TextAlignmentRole and column > RELEVANCE:
            return Qt.AlignRight | Qt.AlignVCenter
        return None


class FeatureTable(LongTable):
    def __init__(self) -> None:
        source = FeatureModel()
        super().__init__(
            source,
            padding=10,
            selectionMode=QTableView.ExtendedSelection,
            tabKeyNavigation=False,
            horizontalScrollMode=QTableView.ScrollPerPixel,
        )
        self.source = source
        self.setItemDelegateForColumn(RELEVANCE, gui.ColoredBarItemDelegate(self))
        self.horizontalHeader().setResizeContentsPrecision(_MEASURED_ROWS)
        self.horizontalHeader().setHighlightSections(False)
        self.setSortingEnabled(True)

    def set_rows(self, rows: FeatureRows) -> None:
        self.source.set_rows(rows)
        self.setColumnHidden(RELIEF, not rows.has_relief)
        self.resizeColumnToContents(RELIEF)

    def sort_by(self, name: str) -> None:
        column = COLUMNS.index(name) if name in COLUMNS else RELEVANCE
        self.sortByColumn(
            column, self.source.headerData(column, Qt.Horizontal, Qt.InitialSortOrderRole)
        )

    def fit_columns(self) -> None:
        self.resizeColumnsToContents()
        for column, most in (NAME, 180), (EFFECT, 300):
            self.setColumnWidth(column, min(self.columnWidth(column) + 8, most))

    def selected_rows(self) -> list[int]:
        return sorted(set().union(*self.selected_spans()))

    def copy(self) -> None:
        """The selected rows, or else all, with a header and tabs for a spreadsheet."""
        rows, order = self.source.rows, self.source.order[self.selected_rows() or slice(None)]
        header = [self.source.headerData(column, Qt.Horizontal) for column in range(len(COLUMNS))]
        if len(order):
            QApplication.clipboard().setText(awaited(lambda: _as_text(header, rows, order)))

    def select(self, names: Iterable[str]) -> None:
        """Without a signal."""
        rows = np.flatnonzero(self.source.rows.among(names)[self.source.order])
        selection, model = QItemSelection(), self.selectionModel()
        for run in np.split(rows, np.flatnonzero(np.diff(rows) > 1) + 1) if len(rows) else ():
            selection.select(self.source.index(run[0], 0), self.source.index(run[-1], RELIEF))
        model.blockSignals(True)
        model.select(selection, QItemSelectionModel.ClearAndSelect)
        model.blockSignals(False)
        self.viewport().update()


def _as_text(header: list[str], rows: FeatureRows, order: Iterable[int]) -> str:
    def line(at: int) -> str:
        cells = [rows.text(at, column) for column in range(len(COLUMNS))]
        return "\t".join([*(str(inert(cell)) for cell in cells[:RELEVANCE]), *cells[RELEVANCE:]])

    return "\n".join(["\t".join(header), *map(line, order), ""])
