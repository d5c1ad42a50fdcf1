"""A comparison of optimizers as tables of text."""

from collections.abc import Sequence

import numpy as np
from AnyQt.QtCore import Qt
from AnyQt.QtWidgets import QHeaderView, QTableWidget, QTableWidgetItem, QWidget

from orangecontrib.kiedra.search.comparison import MEASURES, Comparison, Difference

Rows = list[list[str]]
DECIMALS = {"fitness": 3, "held_out": 3, "size": 1, "evaluations": 0, "computed": 0, "seconds": 3}


def measure_text(measure: str, value: float) -> str:
    """A measure's value, rounded to what matters."""
    return f"{value:z.{DECIMALS[measure]}f}"


def summary_rows(comparison: Comparison) -> Rows:
    """A header, then each optimizer's mean ± sd, as in the paper's Tables 3 to 5."""
    columns = [["Optimizer", *comparison.labels]]
    for measure in comparison.measures:
        cells = [
            " ± ".join(measure_text(measure, part) for part in parts if not np.isnan(part))
            for parts in zip(*comparison.summary(measure), strict=True)
        ]
        columns.append([MEASURES[measure], *cells])
    return [list(row) for row in zip(*columns, strict=True)]


def run_rows(comparison: Comparison) -> Rows:
    """A header, then every run."""
    measures = comparison.measures
    rows = [["Optimizer", "Seed", *(MEASURES[measure] for measure in measures)]]
    for attempts in comparison.rounds:
        for label, attempt in zip(comparison.labels, attempts, strict=True):
            values = {measure: getattr(attempt, measure) for measure in measures}
            cells = ["" if v is None else measure_text(measure, v) for measure, v in values.items()]
            rows.append([label, str(attempt.seed), *cells])
    return rows


def difference_rows(differences: Sequence[Difference]) -> Rows:
    """A header, then every paired test."""
    return [["Pair", "Measure", "Difference", "Wins", "Losses", "Adjusted p"]] + [
        [
            f"{each.first} − {each.second}",
            MEASURES[each.measure],
            measure_text(each.measure, each.mean),
            str(each.wins),
            str(each.losses),
            f"{each.p_value:.2g}",
        ]
        for each in differences
    ]


class TextTable(QTableWidget):
    """A read-only table with labels in its first column and figures in the others."""

    def __init__(self, parent: QWidget | None = None) -> None:
        super().__init__(parent)
        self.setEditTriggers(QTableWidget.EditTrigger.NoEditTriggers)
        self.setAlternatingRowColors(True)
        self.setShowGrid(False)
        self.setWordWrap(False)
        self.verticalHeader().hide()
        self.verticalHeader().setSectionResizeMode(QHeaderView.ResizeMode.Fixed)
        self.verticalHeader().setDefaultSectionSize(self.fontMetrics().height() + 6)
        self.horizontalHeader().setResizeContentsPrecision(100)

    def show_rows(self, rows: Rows) -> None:
        """Show a header and the rows below it; nothing, if there are none."""
        header, *body = rows or [[]]
        self.setColumnCount(len(header))
        self.setRowCount(len(body))
        self.setHorizontalHeaderLabels(header)
        for row, cells in enumerate(body):
            for column, text in enumerate(cells):
                item = QTableWidgetItem(text)
                if column:
                    item.setTextAlignment(
                        Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter
                    )
                self.setItem(row, column, item)
        self.resizeColumnsToContents()
        for column in range(len(header)):
            self.setColumnWidth(column, self.columnWidth(column) + self.fontMetrics().height() // 2)
