"""Study Data: a table from a file, a wire or the simulator, with its roles, filters and split."""

from collections.abc import Callable
from functools import partial
from html import escape
from pathlib import Path
from typing import Any, NamedTuple

from AnyQt.QtCore import QSize, Qt
from AnyQt.QtWidgets import (
    QComboBox,
    QFormLayout,
    QLineEdit,
    QPlainTextEdit,
    QWidget,
)
from Orange.data import Table
from Orange.widgets import gui
from Orange.widgets.settings import Setting
from Orange.widgets.widget import Input, Msg, Output, OWWidget

from orangecontrib.kiedra.bridge import sources
from orangecontrib.kiedra.bridge.study_files import StudyFiles
from orangecontrib.kiedra.data.description import CLASSES, KINDS
from orangecontrib.kiedra.data.design import (
    FEATURE,
    GROUP,
    ROLES,
    TARGET,
    TIME,
    Design,
    Designed,
    apply_design,
)
from orangecontrib.kiedra.data.formats import second_name
from orangecontrib.kiedra.data.limits import MAX_FEATURES, MAX_ROWS
from orangecontrib.kiedra.data.simulation import COMMON_ALLELES, NOISE_KINDS, Effect
from orangecontrib.kiedra.data.wording import counted
from orangecontrib.kiedra.views.long_table import LongTable
from orangecontrib.kiedra.widgets.column_list import ColumnList, Columns
from orangecontrib.kiedra.widgets.file_box import FileBox
from orangecontrib.kiedra.widgets.support import Task, TaskWidget, icon_path, plain

FILE, SIMULATION = SOURCES = ("file", "simulation")
FROM_THE_TARGET = "from the target"
READING_TITLES = {
    "": "Whatever its cells suggest",
    "numbers": "Numbers, none of them wild or a code",
    "decimal-commas": "Numbers with decimal commas (1,5)",
    "thousands-commas": "Numbers with commas for thousands (1,500)",
    "two-numbers": "Two numbers (120/80)",
    "day-first": "Dates, day first (31/12/2020)",
    "month-first": "Dates, month first (12/31/2020)",
    "yes-no": "Yes for a mark, no for a blank",
    "categories": "Categories",
    "categories-and-blank": "Categories, of which blank is one",
}


class Loaded(NamedTuple):
    source: sources.Source
    designed: Designed
    tables: tuple[Table, ...]
    columns: Columns


def load(fetch: Callable[[], sources.Source], design: Design, task: Task) -> Loaded | None:
    source = fetch()
    task.progress(0.4)
    if task.stopped():
        return None
    designed = apply_design(source.frame, design)
    task.progress(0.7)
    if task.stopped():
        return None
    return Loaded(
        source, designed, sources.study_tables(source, designed), Columns(designed, source.truth)
    )


class OWStudyData(TaskWidget):
    name = "Study Data"
    description = "Open or simulate a study, set the role of each column, and split the rows."
    icon = icon_path("StudyData")
    priority = 10
    keywords = "study data, file, csv, arff, plink, vcf, genotype, snp, simulate, epistasis, split"

    class Inputs:
        data = Input("Data", Table)

    class Outputs:
        data = Output("Data", Table, default=True)
        training = Output("Training Data", Table, explicit=True)
        test = Output("Test Data", Table, explicit=True)

    class Information(OWWidget.Information):
        left_out = Msg("{} left out; the list says why.")

    settings_version = 1
    source: str = Setting(FILE)
    path: str = Setting("", schema_only=True)
    last_seen: str = Setting("", schema_only=True)
    sheets: dict[str, list[str]] = Setting({}, schema_only=True)  # each with those two paths
    roles: dict[str, str] = Setting({}, schema_only=True)
    readings: dict[str, str] = Setting({}, schema_only=True)
    trusted: list[str] = Setting([], schema_only=True)
    outcome: str = Setting(FROM_THE_TARGET, schema_only=True)
    simulated: str = Setting(CLASSES)
    orders: str = Setting("3")
    strength: float = Setting(Effect().strength)
    rows: int = Setting(1000)
    snps: int = Setting(20)
    rarest: float = Setting(100 * COMMON_ALLELES[0])
    commonest: float = Setting(100 * COMMON_ALLELES[1])
    cases: int = Setting(50)
    reveal: bool = Setting(False)
    # Filters and noise suit one study, and must not pass unseen into the next.
    min_frequency: float = Setting(0.0, schema_only=True)
    max_missing: float = Setting(100.0, schema_only=True)
    noise: int = Setting(0, schema_only=True)
    noise_kind: str = Setting(NOISE_KINDS[0])
    test_percent: int = Setting(25)
    seed: int = Setting(0)

    def __init__(self) -> None:
        super().__init__()
        self.data: Table | None = None
        self.loaded: Loaded | None = None
        self.files = StudyFiles.located(self.path, self.last_seen, self.sheets, self._folder())
        self._fetched: sources.Source | None = None
        self._add_source_controls()
        self._add_design_controls()
        self._add_preview()
        self.reload()

    def _form(self, parent: QWidget, title: str | bool = False) -> QWidget:
        layout = QFormLayout(fieldGrowthPolicy=QFormLayout.AllNonFixedFieldsGrow)
        return gui.widgetBox(parent, title, orientation=layout)

    def _spin(self, form: QWidget, label: str, setting: str, *span: float, unit: str = "") -> None:
        changed = self.reload if form is self.simulator else self.apply
        add = gui.doubleSpin if isinstance(span[0], float) else gui.spin
        spin = add(None, self, setting, *span, callback=changed, alignment=Qt.AlignRight)
        spin.setSuffix(unit)
        spin.setKeyboardTracking(False)
        form.layout().addRow(label, spin)

    def _choice(self, setting: str, items: tuple[str, ...], changed: Callable[[], None]) -> QWidget:
        return gui.comboBox(
            None, self, setting, items=items, sendSelectedValue=True, callback=changed
        )

    def _add_source_controls(self) -> None:
        self.source_box = gui.vBox(self.controlArea, "Source")
        self.source_box.layout().addWidget(self._choice("source", SOURCES, self.reload))
        self.file_box = FileBox()
        self.file_box.file_chosen.connect(self.open_file)
        self.file_box.sheet_chosen.connect(self.open_sheet)
        self.file_box.reload_asked.connect(self.reload)
        self.source_box.layout().addWidget(self.file_box)

        form = self.simulator = self._form(self.source_box)
        form.layout().addRow("Outcome", self._choice("simulated", KINDS, self.reload))
        orders = gui.lineEdit(None, self, "orders", callback=self.reload, placeholderText="none")
        orders.setToolTip("The number of SNPs in each effect: 3, 1 is a triple and a main effect.")
        form.layout().addRow("SNPs in each effect", orders)
        self._spin(form, "Strength", "strength", 0.0, 10.0, 0.1)
        self.controls.strength.setToolTip("Log odds, deviations of the noise, or log hazard.")
        self._spin(form, "Rows", "rows", 10, MAX_ROWS, 100)
        self._spin(form, "SNPs", "snps", 1, MAX_FEATURES, 10)
        self._spin(form, "Minor alleles from", "rarest", 0.1, 50.0, 0.5, unit=" %")
        self._spin(form, "Minor alleles up to", "commonest", 0.1, 50.0, 0.5, unit=" %")
        self._spin(form, "Cases or events", "cases", 1, 99, unit=" %")
        reveal = gui.checkBox(
            None, self, "reveal", "Name SNPs by their effect", callback=self.reload
        )
        form.layout().addRow(reveal)
        self.source_box.setMinimumWidth(self.source_box.sizeHint().width())

    def _add_design_controls(self) -> None:
        form = self._form(self.controlArea, "Genotype filters")
        self._spin(form, "Minor allele at least", "min_frequency", 0.0, 50.0, 0.5, unit=" %")
        self._spin(form, "Missing at most", "max_missing", 0.0, 100.0, 0.5, unit=" %")
        form = self._form(self.controlArea, "Noise and split")
        self._spin(form, "Noise features", "noise", 0, MAX_FEATURES)
        form.layout().addRow("Kind of noise", self._choice("noise_kind", NOISE_KINDS, self.apply))
        self._spin(form, "Rows in Test Data", "test_percent", 5, 95, 5, unit=" %")
        self._spin(form, "Random seed", "seed", 0, 2**31 - 1)
        gui.rubber(self.controlArea)

    def _add_preview(self) -> None:
        self.columns = ColumnList()
        search = QLineEdit(placeholderText="Find columns…", clearButtonEnabled=True)
        search.textChanged.connect(self.columns.search)
        self.view = LongTable(self.columns, padding=6)
        self.view.horizontalHeader().setStretchLastSection(True)
        self.view.horizontalHeader().setDefaultAlignment(Qt.AlignLeft)
        for column, letters in enumerate((22, 10, 30, 10)):
            self.view.setColumnWidth(column, letters * self.fontMetrics().averageCharWidth())
        self.view.setMinimumHeight(14 * self.fontMetrics().height())
        box = gui.vBox(self.mainArea, "Columns", stretch=1)
        box.layout().addWidget(search)
        box.layout().addWidget(self.view)
        buttons = gui.hBox(box)
        gui.widgetLabel(buttons, "Make the selected:")
        for role in ROLES:
            gui.button(buttons, self, role.title(), partial(self._assign, role), autoDefault=False)
        buttons = gui.hBox(box)
        gui.widgetLabel(buttons, "Outcome:")
        buttons.layout().addWidget(self._choice("outcome", (FROM_THE_TARGET, *KINDS), self.apply))
        gui.widgetLabel(buttons, "Read the selected as:")
        self.reading = QComboBox(activated=self._read_as)
        self.reading.addItem("Choose…")
        self.reading.setSizeAdjustPolicy(QComboBox.AdjustToMinimumContentsLengthWithIcon)
        for reading, title in READING_TITLES.items():
            self.reading.addItem(title, reading)
        buttons.layout().addWidget(self.reading, stretch=1)
        gui.button(buttons, self, "Reset All", self.reset_roles, autoDefault=False)
        self.summary = QPlainTextEdit(readOnly=True)
        self.summary.setPlaceholderText("Open a file, connect data or simulate a study.")
        self.summary.setFixedHeight(8 * self.fontMetrics().height())
        gui.vBox(self.mainArea, "Summary").layout().addWidget(self.summary)

    def sizeHint(self) -> QSize:
        return QSize(1240, 740)

    @Inputs.data
    def set_data(self, data: Table | None) -> None:
        self.data = data

    def handleNewSignals(self) -> None:
        self.reload()

    def open_file(self, name: str | Path) -> None:
        self.source = FILE
        self._open(self.files.with_table(name))

    def open_sheet(self, key: str, name: str | Path | None) -> None:
        """Join the ``pheno`` or ``covar`` sheet to the file, or with None remove it."""
        self._open(self.files.with_sheet(key, name))

    def _open(self, files: StudyFiles) -> None:
        self.files = files
        self.path, self.last_seen, self.sheets = files.stored(self._folder())
        self.reload()

    def _folder(self) -> str | None:
        return self.workflowEnv().get("basedir")

    def workflowEnvChanged(self, key: str, value: Any, oldvalue: Any) -> None:
        if key != "basedir":
            return
        if self.files.exist():
            self.path, self.last_seen, self.sheets = self.files.stored(value)
            self.file_box.display(self.files, value)
        else:
            self.files = StudyFiles.located(self.path, self.last_seen, self.sheets, value)
            self.reload()

    def _selected(self) -> list[str]:
        return [self.columns.names[row] for span in self.view.selected_spans() for row in span]

    def _assign(self, role: str) -> None:
        if names := self._selected():
            self.set_role(names, role)

    def _read_as(self, index: int) -> None:
        self.reading.setCurrentIndex(0)
        if index and (names := self._selected()):
            self.set_reading(names, self.reading.itemData(index))

    def set_reading(self, names: list[str], reading: str) -> None:
        """Read these columns in one of the ways of `READING_TITLES`."""
        names = [name.removesuffix(second_name("")) for name in names]
        readings = self.readings | dict.fromkeys(names, reading)
        self.readings = {name: each for name, each in readings.items() if each}
        self.apply()

    def set_role(self, names: list[str], role: str) -> None:
        if role in (TARGET, TIME, GROUP):
            names = names[:1]
            self.roles = {name: other for name, other in self.roles.items() if other != role}
        self.roles = self.roles | dict.fromkeys(names, role)
        chosen = set(names)
        if role != FEATURE:
            self.trusted = [name for name in self.trusted if name not in chosen]
        elif self.loaded is not None:
            designed = self.loaded.designed
            guarded = [*designed.left_out, *designed.grouped_by, *designed.having(TIME)]
            self.trusted = sorted({*self.trusted, *chosen.intersection(guarded)})
        self.apply()

    def reset_roles(self) -> None:
        self.roles, self.readings, self.trusted = {}, {}, []
        self.outcome = FROM_THE_TARGET
        self.apply()

    def reload(self) -> None:
        """Fetch the table anew."""
        self._fetched = None
        self.source_box.setTitle("Source" if self.data is None else "Source: the Data input")
        self.source_box.setEnabled(self.data is None)
        self.file_box.setVisible(self.source == FILE)
        self.simulator.setVisible(self.source == SIMULATION)
        self.file_box.display(self.files, self._folder())
        self.columns.clear()
        self.apply()

    def _fetcher(self) -> Callable[[], sources.Source] | None:
        if self.data is None and self.source == SIMULATION:
            return partial(
                sources.from_simulator,
                self.orders,
                self.strength,
                outcome=self.simulated,
                rows=self.rows,
                features=self.snps,
                frequencies=(self.rarest / 100, self.commonest / 100),
                case_share=self.cases / 100,
                reveal=self.reveal,
                random_state=self.seed,
            )
        if (fetched := self._fetched) is not None:
            return lambda: fetched
        if self.data is not None:
            return partial(sources.from_table, self.data)
        return self.files.read if self.files.table else None

    def apply(self) -> None:
        """Apply the roles, filters, noise and split to the table."""
        self.cancel()
        self.clear_messages()
        self.summary.clear()
        self.loaded = None
        self._send(())
        if (fetch := self._fetcher()) is not None:
            design = Design(
                dict(self.roles),
                self.min_frequency / 100,
                self.max_missing / 100,
                self.noise,
                self.noise_kind,
                self.test_percent / 100,
                self.seed,
                dict(self.readings),
                tuple(self.trusted),
                self.outcome if self.outcome in KINDS else None,
            )
            self.run_task(load, fetch, design)

    def on_done(self, loaded: Loaded | None) -> None:
        if loaded is None:
            return
        self.loaded, self._fetched = loaded, loaded.source
        designed = loaded.designed
        self.columns.show(loaded.columns)
        self.summary.setPlainText("\n".join(designed.sentences()))
        self.Error.failed(plain(designed.problem), shown=bool(designed.problem))
        left_out = len(designed.left_out)
        self.Information.left_out(counted(left_out, "column"), shown=left_out > 0)
        self._send(loaded.tables)

    def _send(self, tables: tuple[Table, ...]) -> None:
        outputs = (self.Outputs.data, self.Outputs.training, self.Outputs.test)
        for output, table in zip(outputs, tables or (None,) * 3, strict=True):
            output.send(table)

    def send_report(self) -> None:
        if self.loaded is not None:
            self.report_items(
                [("Source", escape(self.loaded.source.name)), ("Random seed", str(self.seed))]
            )
            for sentence in self.loaded.designed.sentences():
                self.report_raw(f"<p>{escape(sentence)}</p>")
