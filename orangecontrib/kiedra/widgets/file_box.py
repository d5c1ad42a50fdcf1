"""The controls with which Study Data's file and its sheets are chosen."""

from functools import partial
from pathlib import Path

from AnyQt.QtCore import Signal
from AnyQt.QtWidgets import QFileDialog, QHBoxLayout, QLineEdit, QPushButton, QVBoxLayout, QWidget

from orangecontrib.kiedra.bridge.study_files import StudyFiles
from orangecontrib.kiedra.data.reading import SUFFIXES
from orangecontrib.kiedra.widgets.sheet_field import SheetField

SHEETS = {"pheno": "Outcomes", "covar": "Covariates"}


class FileBox(QWidget):
    file_chosen = Signal(str)
    sheet_chosen = Signal(str, object)  # a key of SHEETS, and a file's name or None
    reload_asked = Signal()

    def __init__(self) -> None:
        super().__init__()
        self._start = Path.home()
        self.name = QLineEdit(readOnly=True, placeholderText="No file chosen")
        layout, buttons = QVBoxLayout(self), QHBoxLayout()
        layout.setContentsMargins(0, 0, 0, 0)
        layout.addWidget(self.name)
        layout.addLayout(buttons)
        buttons.addWidget(QPushButton("Open…", autoDefault=False, clicked=self._browse))
        buttons.addWidget(QPushButton("Reload", autoDefault=False, clicked=self.reload_asked))
        self.sheet_fields = {}
        for key, title in SHEETS.items():
            actions = partial(self._browse_sheet, key), partial(self.sheet_chosen.emit, key, None)
            self.sheet_fields[key] = SheetField(title, *actions)
            layout.addWidget(self.sheet_fields[key])

    def display(self, files: StudyFiles, folder: str | None) -> None:
        """Dialogs start at the file, or else in the workflow's `folder`."""
        self._start = Path(files.table or folder or Path.home())
        self.name.setText(files.table.name if files.table else "")
        for key, field in self.sheet_fields.items():
            field.display(files.sheets.get(key))

    def _browse(self) -> None:
        patterns = " ".join(f"*{suffix}" for suffix in SUFFIXES)
        if name := self._ask(f"Tables ({patterns})"):
            self.file_chosen.emit(name)

    def _browse_sheet(self, key: str) -> None:
        if name := self._ask("Sheets of samples (*)"):
            self.sheet_chosen.emit(key, name)

    def _ask(self, kinds: str) -> str:
        return QFileDialog.getOpenFileName(self, "Open", str(self._start), kinds)[0]
