import ast
import threading
from pathlib import Path
from tempfile import TemporaryDirectory
from unittest.mock import patch

import pytest
from AnyQt.QtCore import QEvent, QPoint, Qt, QTimer
from AnyQt.QtGui import QColor, QHelpEvent, QPalette, QTextDocumentFragment
from AnyQt.QtTest import QTest
from AnyQt.QtWidgets import QApplication, QFileDialog, QToolTip
from Orange.widgets.tests.base import WidgetTest
from orangewidget.utils.filedialogs import format_filter

from orangecontrib.kiedra.views.feature_rows import NAME, RELIEF, STABILITY
from orangecontrib.kiedra.views.marks import DARK
from orangecontrib.kiedra.widgets.owrelevancerank import OWRelevanceRank
from tests.example_findings import AWKWARD, found, nothing
from tests.picture_widgets import drag, drawn, names_in, study_of


class TestRelevanceRank(WidgetTest):
    def setUp(self):
        self.widget = self.create_widget(OWRelevanceRank)
        self.table, self.plot = self.widget.table, self.widget.plot
        self.send(found())

    def tearDown(self):
        QTest.keyRelease(self.table, Qt.Key_Shift)  # or Qt takes it as held in later tests
        self.widget.hide()

    def send(self, findings, widget=None):
        widget = widget or self.widget
        self.send_signal(widget.Inputs.findings, findings and study_of(findings), widget=widget)
        self.wait_until_finished(widget)

    def reduced(self, widget=None):
        return names_in(self.get_output((widget or self.widget).Outputs.reduced_data))

    def names(self):
        return [feature.name for feature in self.table.source.features]

    def click_row(self, name, modifier=Qt.NoModifier):
        self.widget.show()
        cell = self.table.visualRect(self.table.source.index(self.names().index(name), 0))
        QTest.mouseClick(self.table.viewport(), Qt.LeftButton, modifier, cell.center())

    def click_header(self, column):
        self.widget.show()
        header = self.table.horizontalHeader()
        point = QPoint(header.sectionViewportPosition(column) + 15, 8)
        QTest.mouseClick(header.viewport(), Qt.LeftButton, Qt.NoModifier, point)

    def test_sends_the_studys_panel_and_every_score(self):
        assert self.reduced() == ["age", "A", "B", "C", "D"]
        scores = self.get_output(self.widget.Outputs.scores)
        assert names_in(scores)[:5] == [
            "selected",
            "relevance",
            "stability",
            "p_value",
            "confirmed",
        ]
        assert {"effect", "corrected_low", "ReliefF"} <= set(names_in(scores))
        assert len(scores) == 8
        self.widget.controls.with_relief.click()
        assert "ReliefF" not in names_in(self.get_output(self.widget.Outputs.scores))

    def test_removing_the_input_clears_everything(self):
        drawn(self.plot)
        self.send(None)
        assert self.get_output(self.widget.Outputs.reduced_data) is None
        assert self.get_output(self.widget.Outputs.scores) is None
        assert drawn(self.plot) is None
        assert not self.names()

    def test_nothing_found_sends_no_features(self):
        self.send(nothing())
        assert self.reduced() == []
        assert self.widget.Information.nothing_found.is_shown()

    def test_a_cut_off_keeps_the_covariate(self):
        self.widget.controls.cut_off.setValue(0.9)
        assert self.reduced() == ["age", "A", "B"]
        assert self.widget.Information.own_choice.is_shown()
        self.widget.controls.cut_off.setValue(0.0)
        assert self.reduced() == ["age", "A", "B", "C", "D", "copy of D", "N1"]

    def test_dragging_along_the_curve_sets_the_size(self):
        self.widget.tabs.setCurrentIndex(2)
        drag(self.widget.views[2], 3)
        assert self.reduced() == ["age", "A", "B", "C"]

    def test_clicked_features_are_sent_and_saved(self):
        self.click_row("N1")
        assert drawn(self.plot).title.startswith("N1 against")
        self.click_row("A", Qt.ControlModifier)
        assert self.reduced() == ["age", "A", "N1"]
        stored = ast.literal_eval(repr(self.widget.settingsHandler.pack_data(self.widget)))
        reopened = self.create_widget(OWRelevanceRank, stored_settings=stored)
        self.send(found(), reopened)
        assert self.reduced(reopened) == ["age", "A", "N1"]

    def test_a_click_on_a_header_sorts_below_the_covariates_and_keeps_the_selection(self):
        self.click_row("C")
        self.click_header(STABILITY)
        assert self.names()[:5] == ["age", "A", "B", "D", "C"]
        assert (self.widget.sort_key, self.table.selected_rows()) == ("Stability", [4])
        self.click_header(NAME)
        self.click_header(NAME)
        assert self.names()[0] == "age"
        assert self.names()[-3:] == ["C", "B", "A"]
        assert self.reduced() == ["age", "C"]

    def test_the_keyboard_moves_and_copies(self):
        self.click_row("A")
        QTest.keyClick(self.table, Qt.Key_Down, Qt.ShiftModifier)
        assert self.reduced() == ["age", "A", "B"]
        assert drawn(self.plot).title.startswith("B against")
        self.widget.copy_to_clipboard()
        lines = QApplication.clipboard().text().splitlines()
        assert [line.split("\t")[0] for line in lines] == ["Name", "A", "B"]
        QApplication.clipboard().clear()

    @pytest.mark.filterwarnings("ignore:Glyph")
    def test_names_stay_text_in_tooltips_and_the_report(self):
        self.send(found(AWKWARD))
        self.widget.tabs.setCurrentIndex(1)
        runs = self.widget.views[1]
        spot = next(spot for spot in drawn(runs).spots if spot.features == ("<b>x</b>",))
        point = QPoint(30, int(spot.boxes[0][1]) + 5)
        QApplication.sendEvent(runs.sheet, QHelpEvent(QEvent.ToolTip, point, point))
        assert "<b>x</b>" in QTextDocumentFragment.fromHtml(QToolTip.text()).toPlainText()
        self.widget.create_report_html()
        assert "&lt;b&gt;x&lt;/b&gt;" in self.widget.report_html
        assert "data:image/png" in self.widget.report_html

    def test_follows_a_dark_palette(self):
        palette = self.widget.palette()
        palette.setColor(QPalette.Base, QColor("#202020"))
        self.widget.setPalette(palette)
        assert drawn(self.plot).theme == DARK

    def test_save_image_and_copy(self):
        for writer, magic in zip(
            self.widget.graph_writers, (b"<?xml", b"\x89PNG", b"%PDF"), strict=True
        ):
            with TemporaryDirectory() as folder:
                path = Path(folder) / f"figure{writer.EXTENSIONS[0]}"
                answer = str(path), format_filter(writer)
                with (
                    patch.object(QFileDialog, "getSaveFileName", return_value=answer),
                    patch("orangewidget.utils.saveplot.QSettings") as settings,
                ):
                    settings().value.return_value = ""
                    self.widget.save_graph()
                assert path.read_bytes().startswith(magic)
        self.widget.tabs.setCurrentIndex(2)
        self.widget.copy_to_clipboard()
        assert QApplication.clipboard().image().width() > 2000
        QApplication.clipboard().clear()

    def test_a_report_is_drawn_while_the_window_lives_and_outlasts_its_findings(self):
        removed, seen = threading.Event(), []
        self.widget.views[0].drawing = lambda picture: seen.append(removed.wait(30))
        QTimer.singleShot(0, lambda: (self.send(None), removed.set()))
        self.widget.create_report_html()
        assert seen == [True]
        assert self.widget.report_html.count("<img") == 2
        assert QApplication.overrideCursor() is None

    def test_a_file_that_cannot_be_written_is_left_to_oranges_dialog(self):
        with TemporaryDirectory() as folder, pytest.raises(FileNotFoundError):
            self.widget.graph_writers[0].write(f"{folder}/gone/a.svg", self.widget.drawing)
        assert QApplication.overrideCursor() is None

    def test_a_new_choice_keeps_the_scores_and_the_current_row(self):
        scores = self.get_output(self.widget.Outputs.scores)
        self.click_row("N1")
        assert self.reduced() == ["age", "N1"]
        assert self.get_output(self.widget.Outputs.scores) is scores
        assert self.table.currentIndex().row() == self.names().index("N1")
        assert not self.table.isColumnHidden(RELIEF)

    def test_a_choice_that_is_made_before_the_rows_are_listed_holds(self):
        self.send_signal(self.widget.Inputs.findings, study_of(found()))
        self.widget.controls.cut_off.setValue(0.9)
        assert self.reduced() == ["age", "A", "B"]
        assert len(self.names()) == len(self.get_output(self.widget.Outputs.scores)) == 8

    def test_selecting_all_rows_does_not_visit_each(self):
        self.send(found(noise=3000))
        self.widget.show()
        with patch.object(type(self.table.source), "rowCount", return_value=3008) as asked:
            self.table.selectAll()
            self.table.grab()
        assert len(self.widget.picked) == 3008 > asked.call_count

    def test_deleted_while_it_scores_and_draws(self):
        widget = self.create_widget(OWRelevanceRank)
        widget.show()
        self.send_signal(widget.Inputs.findings, study_of(found(noise=2000)), widget=widget)
        widget.onDeleteWidget()
        QTest.qWait(200)
        widget.hide()
        assert widget.task is None
        assert widget.scores is None
