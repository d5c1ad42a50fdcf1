import ast

from AnyQt.QtCore import QPoint, Qt
from AnyQt.QtTest import QTest
from AnyQt.QtWidgets import QGraphicsSimpleTextItem
from Orange.widgets.tests.base import WidgetTest
from Orange.widgets.tests.utils import simulate
from Orange.widgets.unsupervised.owdistancemap import OWDistanceMap

from orangecontrib.kiedra.widgets.owdependencymap import OWDependencyMap
from tests.example_findings import AWKWARD, NAMES, found, nothing, untested
from tests.picture_widgets import click, drawn, names_in, study_of


class TestDependencyMap(WidgetTest):
    def setUp(self):
        self.widget = self.create_widget(OWDependencyMap)
        self.outputs = self.widget.Outputs
        self.send_signal(study_of(found()))

    def tearDown(self):
        self.widget.hide()

    def selected(self):
        names = names_in(self.get_output(self.outputs.selected_data))
        assert names == [variable.name for variable in self.get_output(self.outputs.features)]
        return names

    def kinds(self):
        return list(self.get_output(self.outputs.edges).get_column("kind"))

    def test_opens_on_the_tested_layer_and_sends_the_panel(self):
        assert self.selected() == ["age", "A", "B", "C", "D"]
        assert self.kinds() == ["synergy"] * 4 + ["redundancy"]
        simulate.combobox_activate_index(self.widget.layer_box, 1)
        assert self.kinds() == ["co-selection"] * 4

    def test_an_untested_study_shows_co_selection_without_changing_the_setting(self):
        self.send_signal(study_of(untested()))
        assert drawn(self.widget.views[0]).title == "Co-selection: network"
        self.send_signal(study_of(found()))
        assert drawn(self.widget.views[0]).title.startswith("The panel")

    def test_a_click_on_a_set_shows_its_evidence_and_sends_its_features(self):
        network = self.widget.views[0]
        click(network, lambda spot: spot.features == ("A", "B", "C"))
        assert len(drawn(self.widget.evidence).spots) == 27
        assert self.widget.class_box.currentText() == "case"
        assert self.selected() == ["age", "A", "B", "C"]
        self.widget.create_report_html()
        assert self.widget.report_html.count("<img") == 2
        QTest.mouseClick(network.sheet, Qt.LeftButton, Qt.NoModifier, QPoint(2, 2))
        assert self.widget.evidence.isHidden()
        assert self.selected() == ["age", "A", "B", "C", "D"]

    def test_any_features_that_are_picked_are_shown_against_the_outcome(self):
        network = self.widget.views[0]
        click(network, lambda spot: spot.features == ("A",))
        assert drawn(self.widget.evidence).title.startswith("A against")
        click(network, lambda spot: spot.features == ("D",), Qt.ControlModifier)
        grid = drawn(self.widget.evidence)
        assert (grid.title, len(grid.spots)) == ("A, D", 9)

    def test_the_choice_is_saved_and_dropped_for_other_features(self):
        self.widget.listing.setCurrentRow(1)
        stored = ast.literal_eval(repr(self.widget.settingsHandler.pack_data(self.widget)))
        reopened = self.create_widget(OWDependencyMap, stored_settings=stored)
        self.send_signal(reopened.Inputs.findings, study_of(found()), widget=reopened)
        assert drawn(reopened.evidence).title == "C × D"
        reopened.hide()
        self.send_signal(study_of(found(AWKWARD)))
        assert self.selected() == list(AWKWARD[:5])

    def test_distances_open_in_distance_map(self):
        distances = self.get_output(self.outputs.distances)
        stock = self.create_widget(OWDistanceMap)
        self.send_signal(stock.Inputs.distances, distances, widget=stock)
        simulate.combobox_activate_item(stock.annot_combo, "Attribute names")
        texts = [
            item for item in stock.view.scene().items() if isinstance(item, QGraphicsSimpleTextItem)
        ]
        assert set(NAMES[:5]) <= {text.text() for text in texts}
        assert distances[NAMES.index("A"), NAMES.index("B")] == 0

    def test_nothing_found_sends_empty_tables(self):
        self.send_signal(study_of(nothing()))
        assert self.selected() == []
        assert self.kinds() == []

    def test_removing_the_input_clears_everything(self):
        self.widget.listing.setCurrentRow(0)
        self.send_signal(self.widget.Inputs.findings, None)
        for output in self.widget.get_signals("outputs"):
            assert self.get_output(output.name) is None
        assert self.widget.listing.count() == 0
        assert self.widget.evidence.drawing is None
