"""The features of a study as a table that sorts, at any length."""

from collections.abc import Collection, Mapping, Sequence
from typing import Any

import numpy as np
from AnyQt.QtCore import QAbstractTableModel, QItemSelection, QItemSelectionModel, QModelIndex, Qt
from AnyQt.QtGui import QColor, QFont
from AnyQt.QtWidgets import QHeaderView, QTableView
from Orange.widgets import gui

from orangecontrib.kiedra.study.findings import Feature, Findings
from orangecontrib.kiedra.study.quoting import capitalised, describe_per, quote_effect
from orangecontrib.kiedra.study.summary import format_p
from orangecontrib.kiedra.views.marks import BLUE, ORANGE, printable
from orangecontrib.kiedra.views.network import describe_feature
from orangecontrib.kiedra.views.picture_view import as_tooltip
from orangecontrib.kiedra.views.ranking import ranked
from orangecontrib.kiedra.views.spreadsheet import inert

COLUMNS = "Name", "Status", "Effect", "Relevance", "Stability", "p-value", "ReliefF"
NAME, STATUS, EFFECT, RELEVANCE, STABILITY, P_VALUE, RELIEF = range(len(COLUMNS))
_STATUSES = "covariate", "confirmed", "selected", "", "left out"
_TELLS_LARGE = (EFFECT, RELEVANCE, STABILITY, RELIEF)
_MEASURED_ROWS = 60  # from which the columns take their widths


class FeatureModel(QAbstractTableModel):
    """Kept covariates stay on top in every order. The `chosen` features are bold."""

    def __init__(self) -> None:
        super().__init__()
        self.features: list[Feature] = []
        self.chosen: Collection[str] = ()
        self._ranked: list[Feature] = []
        self._panel: Collection[str] = ()
        self._relief: Mapping[str, float] = {}
        self._order = RELEVANCE, Qt.DescendingOrder

    def set_findings(self, findings: Findings | None, relief: Mapping[str, float] | None) -> None:
        self._ranked, self._relief = ranked(findings) if findings else [], relief or {}
        self._panel = set(findings.selected if findings else ())
        self.sort(*self._order)

    def set_chosen(self, names: Collection[str]) -> None:
        self.chosen = set(names)
        if self.features:
            self.dataChanged.emit(self.index(0, NAME), self.index(len(self.features) - 1, NAME))

    def sort(self, column: int, order: Any = Qt.AscendingOrder) -> None:
        self.beginResetModel()
        self._order, features = (column, order), self._ranked
        keys = np.array([self._key(feature, column) for feature in features])
        ranks = np.unique(keys, return_inverse=True)[1] * (-1 if order == Qt.DescendingOrder else 1)
        is_blank = np.isnan(keys) if column != NAME else np.zeros(len(keys), bool)
        places = np.lexsort((ranks, is_blank, np.array([each.role != "kept" for each in features])))
        self.features = [features[at] for at in places.tolist()]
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
        effects = (each.effect for each in self._ranked[:_MEASURED_ROWS] if each.effect)
        effect = next(effects, None) if section == EFFECT else None
        return f"{capitalised(effect.kind)} (95% interval)" if effect else COLUMNS[section]

    def data(self, index: QModelIndex, role: Any = Qt.DisplayRole) -> Any:
        feature, column = self.features[index.row()], index.column()
        is_kept = feature.role == "kept"
        if role == Qt.DisplayRole:
            return self._text(feature, column)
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

    def as_text(self, rows: Sequence[int]) -> str:
        """With a header and tabs, for a spreadsheet."""
        columns = range(len(COLUMNS))
        lines = [[self.headerData(column, Qt.Horizontal) for column in columns]]
        for feature in map(self.features.__getitem__, rows):
            cells = [self._text(feature, column) for column in columns]
            lines.append(
                [str(inert(cell)) if at <= EFFECT else cell for at, cell in enumerate(cells)]
            )
        return "".join("\t".join(line) + "\n" for line in lines)

    def _status(self, feature: Feature) -> str:
        if feature.role != "candidate":
            return "covariate" if feature.role == "kept" else feature.role
        return "confirmed" if feature.confirmed else "selected" * (feature.name in self._panel)

    def _key(self, feature: Feature, column: int) -> str | float:
        if column == NAME:
            return feature.name.casefold()[:60]
        if column == STATUS:
            return _STATUSES.index(self._status(feature))
        if column == EFFECT:
            return feature.effect.estimate if feature.effect else np.nan
        numbers = (
            feature.relevance,
            feature.stability,
            feature.p_value,
            self._relief.get(feature.name),
        )
        return np.nan if (number := numbers[column - RELEVANCE]) is None else number

    def _text(self, feature: Feature, column: int) -> str:
        if column == NAME:
            return printable(feature.name)
        if column == STATUS:
            return self._status(feature)
        if (key := self._key(feature, column)) != key or (
            feature.role == "kept" and column != EFFECT
        ):
            return ""
        if column == EFFECT and (effect := feature.effect):
            return printable(f"{quote_effect(effect)}, {describe_per(effect)}")
        if column == P_VALUE:
            return format_p(feature.p_value)
        return format(key, {RELEVANCE: ".2f", STABILITY: ".0%"}.get(column, "z.3f"))


class FeatureTable(QTableView):
    def __init__(self) -> None:
        super().__init__(
            selectionBehavior=QTableView.SelectRows,
            selectionMode=QTableView.ExtendedSelection,
            showGrid=False,
            wordWrap=False,
            tabKeyNavigation=False,
            horizontalScrollMode=QTableView.ScrollPerPixel,
        )
        self.source = FeatureModel()
        self.setModel(self.source)
        self.setItemDelegateForColumn(RELEVANCE, gui.ColoredBarItemDelegate(self))
        self.verticalHeader().hide()
        self.verticalHeader().setSectionResizeMode(QHeaderView.Fixed)
        self.verticalHeader().setDefaultSectionSize(self.fontMetrics().height() + 10)
        self.horizontalHeader().setResizeContentsPrecision(_MEASURED_ROWS)
        self.horizontalHeader().setHighlightSections(False)
        self.setSortingEnabled(True)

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
        """From the ranges, since asking Qt for each index would take seconds."""
        ranges = self.selectionModel().selection()
        return sorted({row for each in ranges for row in range(each.top(), each.bottom() + 1)})

    def select(self, names: Collection[str]) -> None:
        """Without a signal."""
        rows = np.flatnonzero(
            [each.name in names for each in self.source.features] if names else []
        )
        selection, model = QItemSelection(), self.selectionModel()
        for run in np.split(rows, np.flatnonzero(np.diff(rows) > 1) + 1) if len(rows) else ():
            selection.select(self.source.index(run[0], 0), self.source.index(run[-1], RELIEF))
        model.blockSignals(True)
        model.select(selection, QItemSelectionModel.ClearAndSelect)
        model.blockSignals(False)
        self.viewport().update()
