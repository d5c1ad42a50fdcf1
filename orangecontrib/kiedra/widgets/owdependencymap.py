"""The Dependency Map widget."""

from functools import partial

from AnyQt.QtCore import Qt
from AnyQt.QtWidgets import QComboBox, QListWidget, QListWidgetItem, QSplitter
from Orange.data import Table
from Orange.misc import DistMatrix
from Orange.widgets import gui
from Orange.widgets.settings import Setting
from Orange.widgets.widget import AttributeList, Input, Output, OWWidget
from orangewidget.utils.saveplot import save_plot

from orangecontrib.kiedra.bridge.results import distance_matrix, sheet_table
from orangecontrib.kiedra.bridge.signals import StudyResult
from orangecontrib.kiedra.bridge.tables import with_features
from orangecontrib.kiedra.study.findings import Interaction
from orangecontrib.kiedra.study.summary import state_p
from orangecontrib.kiedra.views.dependencies import draw_matrix, draw_network, draw_tree
from orangecontrib.kiedra.views.evidence import draw_evidence
from orangecontrib.kiedra.views.marks import Spot, picked_after
from orangecontrib.kiedra.views.network import (
    CO_SELECTION,
    DEFAULT_SIZE,
    LAYERS,
    TESTED,
    build_network,
    describe_link,
    link_name,
    links_of,
    ranked_interactions,
)
from orangecontrib.kiedra.views.picked import PickedFeatures
from orangecontrib.kiedra.views.picture_view import PictureView, as_tooltip
from orangecontrib.kiedra.views.picture_widget import PictureTabs
from orangecontrib.kiedra.views.ranking import as_panel
from orangecontrib.kiedra.views.sheets import edge_sheet
from orangecontrib.kiedra.widgets.support import icon_path


class OWDependencyMap(PictureTabs, OWWidget):
    name = "Dependency Map"
    description = "See which features act together or overlap, and the evidence for it."
    icon = icon_path("DependencyMap")
    priority = 70
    keywords = "dependency map, interaction, epistasis, synergy, redundancy, network, tree"

    class Inputs:
        findings = Input("Findings", StudyResult)

    class Outputs:
        selected_data = Output("Selected Data", Table, default=True)
        features = Output("Features", AttributeList, dynamic=False)
        edges = Output("Edges", Table)
        distances = Output("Distances", DistMatrix, dynamic=False)

    settings_version = 1
    view = Setting(0)
    layer = Setting(0)
    features_shown = Setting(DEFAULT_SIZE)
    picked = Setting([], schema_only=True)

    def __init__(self) -> None:
        super().__init__()
        self.study: StudyResult | None = None
        self.interactions: list[Interaction] = []
        self._own: PickedFeatures | None = None

        box = gui.vBox(self.controlArea, "Show")
        self.layer_box = QComboBox(activated=self._choose_layer)
        self.layer_box.addItems(LAYERS)
        box.layout().addWidget(self.layer_box)
        gui.spin(box, self, "features_shown", 6, 60, 2, label="Features", callback=self._map)

        box = gui.vBox(self.controlArea, "Tested Dependencies")
        self.listing = QListWidget(
            horizontalScrollBarPolicy=Qt.ScrollBarAlwaysOff, spacing=2, wordWrap=True
        )
        self.listing.currentRowChanged.connect(self._on_row)
        box.layout().addWidget(self.listing)
        self.evidence_box = gui.vBox(self.controlArea, "Odds Ratios For")
        self.class_box = QComboBox(activated=self._draw_evidence, minimumContentsLength=12)
        self.class_box.setSizeAdjustPolicy(QComboBox.AdjustToMinimumContentsLengthWithIcon)
        self.evidence_box.layout().addWidget(self.class_box)
        gui.button(self.evidence_box, self, "Save Grid…", self.save_evidence, autoDefault=False)

        self.evidence = PictureView()
        splitter = QSplitter(childrenCollapsible=False)
        splitter.addWidget(self.make_tabs(["Network", "Heat Map", "Spanning Tree"]))
        splitter.addWidget(self.evidence)
        splitter.setSizes([540, 460])
        self.mainArea.layout().addWidget(splitter)
        for view in self.views:
            view.clicked.connect(self._on_click)
        self.tabs.currentChanged.connect(self._show_layer)
        self._select()
        self.resize(1280, 640)

    @Inputs.findings
    def set_findings(self, study: StudyResult | None) -> None:
        self.study, self._own = study, PickedFeatures(study) if study else None

    def handleNewSignals(self) -> None:
        self.interactions = ranked_interactions(self.study.findings) if self.study else []
        self.listing.blockSignals(True)
        self.listing.clear()
        for link in self.interactions:
            item = QListWidgetItem(
                f"{link_name(link)}\n{link.kind}, {state_p(link.p_value)}", self.listing
            )
            item.setToolTip(as_tooltip(describe_link(link)))
        self.listing.blockSignals(False)
        self.class_box.clear()
        if self.study is not None:
            self.class_box.addItems(self.study.findings.classes)
            self.class_box.setCurrentText(self.study.findings.description.case or "")
            self.class_box.setVisible(bool(self.study.findings.classes))
            self.evidence_box.setTitle("Odds Ratios For" if self.class_box.count() else "Grid")
            if set(self.picked).difference(each.name for each in self.study.findings.features):
                self.picked = []
        self._map()
        self._select()

    def _choose_layer(self, layer: int) -> None:
        self.layer = layer
        self._map()

    def _map(self) -> None:
        """Draw the maps, and send the layer's links."""
        edges = distances = None
        drawings: list = [None] * len(self.views)
        if self.study is not None:
            findings, size = self.study.findings, self.features_shown
            layer = None if LAYERS[self.layer] == TESTED else CO_SELECTION
            network = build_network(findings, layer, size)
            drawings = [
                partial(draw_network, network),
                partial(draw_matrix, network),
                partial(draw_tree, build_network(findings, CO_SELECTION, size)),
            ]
            edges = sheet_table(edge_sheet(links_of(findings, network.layer)), "Edges")
            if network.nodes:
                distances = distance_matrix(self.study.data, network.names, network.distances())
        for view, drawing in zip(self.views, drawings, strict=True):
            view.set_drawing(drawing)
        self._show_layer()
        self.Outputs.edges.send(edges)
        self.Outputs.distances.send(distances)

    def _show_layer(self) -> None:
        """The tree, and a study that tested nothing, have only co-selection to show."""
        untested = self.study is not None and self.study.findings.p_value is None
        fixed = untested or self.tabs.currentWidget() is self.views[-1]
        self.layer_box.setCurrentIndex(LAYERS.index(CO_SELECTION) if fixed else self.layer)
        self.layer_box.setDisabled(fixed)

    def _on_row(self, row: int) -> None:
        self.picked = list(self.interactions[row].features) if row >= 0 else []
        self._select(row)

    def _on_click(self, spot: Spot | None, adding: bool) -> None:
        self.picked = picked_after(spot, self.picked if adding else ())
        link = spot.interaction if spot and not adding else None
        self._select(self.interactions.index(link) if link in self.interactions else None)

    def _select(self, row: int | None = None) -> None:
        """Send the picked features, and show them against the outcome."""
        if row is None:
            sets = [set(link.features) for link in self.interactions]
            row = sets.index(set(self.picked)) if set(self.picked) in sets else -1
        self.listing.blockSignals(True)
        self.listing.setCurrentRow(row)
        self.listing.blockSignals(False)
        self._draw_evidence()
        for view in self.views:
            view.mark(self.picked)

        data = features = None
        if self.study is not None:
            findings = self.study.findings
            names = as_panel(findings, self.picked) if self.picked else findings.selected
            data = with_features(self.study.data, names)
            features = AttributeList(data.domain.attributes)
        self.Outputs.selected_data.send(data)
        self.Outputs.features.send(features)

    def _draw_evidence(self) -> None:
        row, focus, drawing = self.listing.currentRow(), self.class_box.currentIndex(), None
        if self.study is not None and row >= 0:
            outcome = self.study.findings.description
            drawing = partial(draw_evidence, self.interactions[row], outcome, focus)
        elif self._own is not None and self.picked:
            drawing = partial(self._own.draw, tuple(self.picked), focus)
        self.evidence.set_drawing(drawing)
        self.evidence.setVisible(drawing is not None)
        self.evidence_box.setEnabled(drawing is not None)

    def save_evidence(self) -> None:
        save_plot(self.evidence.drawing, self.graph_writers)

    def send_report(self) -> None:
        self.report_drawing(self.drawing, self.evidence.drawing)
