"""A table view that stays quick with any number of rows."""

from typing import Any

from AnyQt.QtCore import QAbstractItemModel, QItemSelectionModel
from AnyQt.QtWidgets import QHeaderView, QTableView


class LongTable(QTableView):
    """Whole rows are selected, and each is `padding` higher than its text."""

    def __init__(self, model: QAbstractItemModel, padding: int, **options: Any) -> None:
        super().__init__(
            selectionBehavior=QTableView.SelectRows, showGrid=False, wordWrap=False, **options
        )
        self.setModel(model)
        self.verticalHeader().hide()
        self.verticalHeader().setSectionResizeMode(QHeaderView.Fixed)
        self.verticalHeader().setDefaultSectionSize(self.fontMetrics().height() + padding)
        # A header that knows the selection asks every selected row for its flags as it paints.
        self.horizontalHeader().setSelectionModel(QItemSelectionModel(model, self))

    def selected_spans(self) -> list[range]:
        """The selected rows, which Qt would take seconds to list one by one."""
        return [range(each.top(), each.bottom() + 1) for each in self.selectionModel().selection()]
