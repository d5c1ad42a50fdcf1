"""A line that names an optional sheet of samples, with buttons to choose and to remove it."""

from collections.abc import Callable
from pathlib import Path

from AnyQt.QtWidgets import QHBoxLayout, QLineEdit, QPushButton, QToolButton, QWidget


class SheetField(QWidget):
    def __init__(self, title: str, browse: Callable[[], None], remove: Callable[[], None]) -> None:
        super().__init__()
        self.choose = QPushButton(f"{title}…", autoDefault=False, clicked=lambda: browse())
        self.choose.setFixedWidth(15 * self.fontMetrics().averageCharWidth())
        self.name = QLineEdit(readOnly=True, placeholderText="In the file itself")
        self.remove = QToolButton(text="×", toolTip="Remove", clicked=lambda: remove())
        layout = QHBoxLayout(self)
        layout.setContentsMargins(0, 0, 0, 0)
        for part in self.choose, self.name, self.remove:
            layout.addWidget(part)

    def display(self, file: Path | None) -> None:
        self.name.setText(file.name if file else "")
        self.remove.setEnabled(file is not None)
