"""A box of labelled controls, each bound to a setting that holds its plain value."""

from collections.abc import Callable, Mapping
from typing import Any

from AnyQt.QtCore import QSignalBlocker, Qt
from AnyQt.QtGui import QPalette
from AnyQt.QtWidgets import (
    QCheckBox,
    QComboBox,
    QDoubleSpinBox,
    QFormLayout,
    QHBoxLayout,
    QWidget,
)
from Orange.widgets import gui
from Orange.widgets.widget import OWWidget


class Form:
    """Controls for a widget's settings; `changed` is called after each edit.

    Orange's own controls store a choice as its position in a list, and have no way to store None.
    """

    def __init__(self, widget: OWWidget, title: str, changed: Callable[[], None]) -> None:
        self._widget = widget
        self._changed = changed
        self._layout = QFormLayout()
        self._layout.setFieldGrowthPolicy(QFormLayout.AllNonFixedFieldsGrow)
        self._rows: dict[str, tuple[str, QWidget, Callable[[], str]]] = {}
        self._options: dict[str, list[Any]] = {}
        gui.widgetBox(widget.controlArea, title, orientation=self._layout)

    def choice(self, setting: str, label: str, options: Mapping[Any, str]) -> None:
        """Add a list of `options`, which maps each value to its text."""
        combo = QComboBox(objectName=setting)
        self._add(setting, label, combo, combo.currentText)
        self.offer(setting, options)
        combo.currentIndexChanged.connect(lambda at: self._set(setting, self._options[setting][at]))

    def offer(self, setting: str, options: Mapping[Any, str]) -> None:
        """Replace the options of a `choice`, which is no edit."""
        values = self._options[setting] = list(options)
        combo, current = self._rows[setting][1], getattr(self._widget, setting)
        with QSignalBlocker(combo):
            combo.clear()
            combo.addItems(list(options.values()))
            combo.setCurrentIndex(values.index(current) if current in values else -1)

    def number(
        self,
        setting: str,
        label: str,
        low: float,
        high: float,
        *,
        decimals: int = 0,
        step: float = 1,
        automatic: tuple[str, float] | None = None,
    ) -> None:
        """Add a number. `automatic` adds a check box for None: its text, and a first value."""
        spin = QDoubleSpinBox(objectName=setting, decimals=decimals, keyboardTracking=False)
        spin.setRange(low, high)
        spin.setSingleStep(step)
        current = getattr(self._widget, setting)
        spin.setValue(automatic[1] if automatic and current is None else current)
        field = QWidget()
        row = QHBoxLayout(field)
        row.setContentsMargins(0, 0, 0, 0)
        row.addWidget(spin, stretch=1)

        def store() -> None:
            self._set(setting, spin.value() if decimals else int(spin.value()))

        spin.valueChanged.connect(store)
        if automatic:
            check = QCheckBox(automatic[0], objectName=setting, checked=current is None)
            # A greyed number would read as the automatic choice.
            palette = QPalette()
            palette.setColor(QPalette.Disabled, QPalette.Text, Qt.transparent)
            spin.setPalette(palette)
            spin.setDisabled(current is None)
            check.toggled.connect(spin.setDisabled)
            check.toggled.connect(lambda on: self._set(setting, None) if on else store())
            row.addWidget(check)
        self._add(setting, label, field, lambda: spin.text() if spin.isEnabled() else check.text())

    def enable(self, setting: str, enabled: bool) -> None:
        field = self._rows[setting][1]
        field.setEnabled(enabled)
        self._layout.labelForField(field).setEnabled(enabled)

    def values(self) -> dict[str, Any]:
        """Each setting's value, by its name."""
        return {setting: getattr(self._widget, setting) for setting in self._rows}

    def described(self) -> list[tuple[str, str]]:
        """The label and text of each control that applies, for a report."""
        return [(label, text()) for label, field, text in self._rows.values() if field.isEnabled()]

    def _add(self, setting: str, label: str, field: QWidget, text: Callable[[], str]) -> None:
        self._layout.addRow(f"{label}:", field)
        self._rows[setting] = label, field, text

    def _set(self, setting: str, value: Any) -> None:
        setattr(self._widget, setting, value)
        self._changed()
