import ast
import tempfile
from pathlib import Path
from unittest.mock import patch

import pandas as pd
import pytest
from AnyQt.QtCore import QPoint, Qt
from AnyQt.QtTest import QTest
from Orange.data.pandas_compat import table_from_frame
from Orange.widgets.tests.base import WidgetTest

from orangecontrib.kiedra.bridge.signals import StudyResult
from orangecontrib.kiedra.widgets import owkiedra
from orangecontrib.kiedra.widgets.owgenomeplot import OWGenomePlot
from tests.example_findings import found, untested
from tests.genomes import studied
from tests.picture_widgets import click, drawn, names_in, study_of


class TestGenomePlot(WidgetTest):
    def setUp(self):
        X, study, (self.cause, *self.pair) = studied()
        self.result = StudyResult(study.findings_, table_from_frame(X), study.associations_)
        self.widget = self.create_widget(OWGenomePlot)
        self.manhattan = self.widget.views[0]
        self.send_signal(self.result)

    def tearDown(self):
        self.widget.hide()

    def selected(self):
        return set(names_in(self.get_output(self.widget.Outputs.selected_data)))

    def loci(self):
        tips = [spot.tip for spot in drawn(self.widget.locus).spots]
        return {tip.split("\n")[0] for tip in tips if "r²" not in tip}

    def test_opens_with_the_panel_and_the_table_of_snps(self):
        assert self.selected() == set(self.result.findings.selected)
        table = self.get_output(self.widget.Outputs.associations)
        assert list(table.get_column("ID")) == self.result.associations["ID"].tolist()
        assert table.get_column("P") == pytest.approx(self.result.associations["P"].to_numpy())
        assert self.widget.locus.isHidden()

    def test_a_click_on_a_lead_shows_its_locus_and_sends_its_credible_set(self):
        click(self.manhattan, lambda spot: spot.features == (self.cause,))
        assert self.loci() == {self.cause}
        assert self.selected() == {self.cause, "twin"}
        assert self.widget.listing.selectedItems()[0].text().startswith(f"{self.cause}\n1:")
        click(self.manhattan, lambda spot: spot.features == (self.pair[0],), Qt.ControlModifier)
        assert self.loci() == {self.cause, self.pair[0]}
        QTest.mouseClick(self.manhattan.sheet, Qt.LeftButton, Qt.NoModifier, QPoint(2, 2))
        assert self.widget.locus.isHidden()
        assert self.selected() == set(self.result.findings.selected)

    def test_a_click_at_the_foot_of_a_peak_means_its_lead(self):
        column = [s for s in drawn(self.manhattan).spots if s.features == (self.cause,)][1]
        left, top, _, height = column.boxes[0]
        point = QPoint(int(left + 3), int(top + height - 3))
        QTest.mouseClick(self.manhattan.sheet, Qt.LeftButton, Qt.NoModifier, point)
        assert self.loci() == {self.cause}

    def test_a_click_on_an_arc_shows_both_loci_and_is_saved(self):
        click(self.manhattan, lambda spot: spot.interaction is not None)
        assert self.loci() == set(self.pair)
        self.widget.create_report_html()
        assert self.widget.report_html.count("<img") == 3
        stored = ast.literal_eval(repr(self.widget.settingsHandler.pack_data(self.widget)))
        reopened = self.create_widget(OWGenomePlot, stored_settings=stored)
        self.send_signal(reopened.Inputs.findings, self.result, widget=reopened)
        assert len(reopened.listing.selectedItems()) == 2

    def test_a_locus_is_picked_from_the_list_and_saved_as_an_image(self):
        drawn(self.manhattan)
        listing = self.widget.listing
        row = listing.visualItemRect(listing.item(self.widget.leads.index(self.cause)))
        QTest.mouseClick(listing.viewport(), Qt.LeftButton, Qt.NoModifier, row.center())
        assert self.loci() == {self.cause}
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder, "locus.svg")
            answer = str(path), "Scalable Vector Graphics (*.svg)"
            with patch("AnyQt.QtWidgets.QFileDialog.getSaveFileName", return_value=answer):
                self.widget.save_button.click()
            assert "credible set of 2" in path.read_text(encoding="utf-8")

    def test_kiedra_saves_the_table_that_it_sends(self):
        with tempfile.TemporaryDirectory() as folder:
            owkiedra.save(self.result, Path(folder), None)
            saved = pd.read_csv(Path(folder, "associations.tsv"), sep="\t")
        assert saved["ID"].tolist() == self.result.associations["ID"].tolist()

    def test_a_study_with_no_snps_says_so_and_sends_nothing(self):
        for findings, words in (found(), "no SNPs"), (untested(), "Default preset"):
            self.send_signal(study_of(findings))
            assert words in str(self.widget.Warning.no_snps)
            assert self.manhattan.drawing is None
            assert self.get_output(self.widget.Outputs.selected_data) is None
            assert self.get_output(self.widget.Outputs.associations) is None
        self.send_signal(self.widget.Inputs.findings, None)
        assert not self.widget.Warning.no_snps.is_shown()
        assert self.widget.listing.count() == 0
