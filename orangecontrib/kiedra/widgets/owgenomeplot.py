"""The Genome Plot widget."""

from collections.abc import Sequence
from functools import partial

from AnyQt.QtCore import Qt
from AnyQt.QtWidgets import QListWidget, QSplitter
from Orange.data import Table
from Orange.widgets import gui
from Orange.widgets.settings import Setting
from Orange.widgets.widget import Input, Msg, Output, OWWidget
from orangewidget.utils.saveplot import save_plot

from orangecontrib.kiedra.bridge.results import sheet_table
from orangecontrib.kiedra.bridge.signals import StudyResult
from orangecontrib.kiedra.bridge.tables import with_features
from orangecontrib.kiedra.views.genome import draw_manhattan, draw_quantiles, why_no_landscape
from orangecontrib.kiedra.views.loci import credible_set, draw_loci, lead_of, place_of
from orangecontrib.kiedra.views.marks import Spot, picked_after
from orangecontrib.kiedra.views.picture_view import PictureView
from orangecontrib.kiedra.views.picture_widget import PictureTabs
from orangecontrib.kiedra.views.ranking import as_panel
from orangecontrib.kiedra.widgets.support import Task, TaskWidget, icon_path


def outputs(
    study: StudyResult, names: Sequence[str] | None, associations: Table | None, _task: Task
) -> tuple[Table | None, Table | None]:
    if associations is None and study.associations is not None:
        associations = sheet_table(study.associations, "Associations")
    return None if names is None else with_features(study.data, names), associations


class OWGenomePlot(PictureTabs, TaskWidget):
    name = "Genome Plot"
    description = "See the SNPs' p-values along the genome, and each locus up close."
    icon = icon_path("GenomePlot")
    priority = 75
    keywords = "genome plot, manhattan, qq, gwas, locus, snp, credible set, linkage"

    class Inputs:
        findings = Input("Findings", StudyResult)

    class Outputs:
        selected_data = Output("Selected Data", Table, default=True)
        associations = Output("Associations", Table)

    class Warning(OWWidget.Warning):
        no_snps = Msg("{}")

    settings_version = 1
    view = Setting(0)
    picked = Setting([], schema_only=True)

    def __init__(self) -> None:
        super().__init__()
        self.study: StudyResult | None = None
        self.leads: list[str] = []
        self._associations: Table | None = None

        box = gui.vBox(self.controlArea, "Loci")
        self.listing = QListWidget(
            horizontalScrollBarPolicy=Qt.ScrollBarAlwaysOff,
            selectionMode=QListWidget.ExtendedSelection,
            spacing=2,
        )
        self.listing.itemSelectionChanged.connect(self._on_rows)
        box.layout().addWidget(self.listing)
        self.save_button = gui.button(box, self, "Save Locus…", self.save_locus, autoDefault=False)

        self.locus = PictureView()
        splitter = QSplitter(Qt.Vertical, childrenCollapsible=False)
        splitter.addWidget(self.make_tabs(["Manhattan", "QQ"]))
        splitter.addWidget(self.locus)
        splitter.setSizes([450, 310])
        self.mainArea.layout().addWidget(splitter)
        self.views[0].clicked.connect(self._on_click)
        self._select()
        self.resize(1180, 790)

    @Inputs.findings
    def set_findings(self, study: StudyResult | None) -> None:
        self.study = study

    def handleNewSignals(self) -> None:
        study, self._associations = self.study, None
        landscape = study.findings.landscape if study else None
        loci = landscape.loci if landscape else ()
        self.leads = [locus.lead for locus in loci]
        self.listing.blockSignals(True)
        self.listing.clear()
        self.listing.addItems([f"{one.lead}\n{place_of(one, lead_of(one))}" for one in loci])
        self.listing.blockSignals(False)
        for view, draw in zip(self.views, (draw_manhattan, draw_quantiles), strict=True):
            view.set_drawing(
                partial(draw, study.findings, landscape) if study and landscape else None
            )
        self.Warning.no_snps.clear()
        if study is not None:
            self.Warning.no_snps(why_no_landscape(study.findings), shown=not landscape)
            self.picked = [name for name in self.picked if name in self.leads]
        self.Outputs.associations.send(None)
        self._select()

    def _on_rows(self) -> None:
        self.picked = [self.leads[index.row()] for index in self.listing.selectedIndexes()]
        self._show()

    def _on_click(self, spot: Spot | None, adding: bool) -> None:
        self.picked = picked_after(spot, self.picked if adding else ())
        self._select()

    def _select(self) -> None:
        self.listing.blockSignals(True)
        for row, lead in enumerate(self.leads):
            self.listing.item(row).setSelected(lead in self.picked)
        self.listing.blockSignals(False)
        self._show()

    def _show(self) -> None:
        """Draw the picked loci and send their credible sets; with none, send the panel."""
        names = drawing = None
        if self.study is not None and (landscape := self.study.findings.landscape):
            findings, names = self.study.findings, self.study.findings.selected
            if self.picked:
                drawing = partial(draw_loci, findings, landscape, tuple(self.picked))
                sets = (credible_set(findings, lead) for lead in self.picked)
                names = as_panel(findings, set(self.picked).union(*sets))
        self.views[0].mark(self.picked)
        self.locus.set_drawing(drawing)
        self.locus.setVisible(drawing is not None)
        self.save_button.setEnabled(drawing is not None)
        self.cancel()
        self.Error.clear()
        self.Outputs.selected_data.send(None)
        if self.study is not None:
            self.run_task(outputs, self.study, names, self._associations)

    def on_done(self, result: tuple[Table | None, Table | None]) -> None:
        data, associations = result
        self.Outputs.selected_data.send(data)
        if associations is not self._associations:
            self._associations = associations
            self.Outputs.associations.send(associations)

    def save_locus(self) -> None:
        save_plot(self.locus.drawing, self.graph_writers)

    def send_report(self) -> None:
        self.report_drawing(*(view.drawing for view in (*self.views, self.locus)))
