import ast
import shutil
import tempfile
from pathlib import Path
from unittest.mock import patch

import numpy as np
from AnyQt.QtCore import Qt
from AnyQt.QtWidgets import QPushButton
from Orange.data import Table
from Orange.widgets.tests.base import WidgetTest

from orangecontrib.kiedra.bridge.tables import study_inputs, to_table
from orangecontrib.kiedra.data.formats import READINGS
from orangecontrib.kiedra.data.preparation import prepare
from orangecontrib.kiedra.data.variants import variants_of
from orangecontrib.kiedra.widgets.owstudydata import READING_TITLES, OWStudyData
from tests.example_study import assert_same_study, dataset_of, example_frame, mentions
from tests.genomes import write_bed


class TestStudyData(WidgetTest):
    def setUp(self):
        self.widget = self.create_widget(OWStudyData)
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory())).resolve()
        self.file = self.folder / "first" / "data" / "study.csv"
        self.file.parent.mkdir(parents=True)
        example_frame().assign(**{"<b>id</b>": range(60)}).to_csv(self.file, index=False)

    def output(self, name="data"):
        return self.get_output(getattr(self.widget.Outputs, name), self.widget, wait=20_000)

    def restore(self, **settings):
        self.widget = self.create_widget(OWStudyData, stored_settings=settings)
        return self.output()

    def cell(self, name, column, role=Qt.DisplayRole):
        columns = self.widget.columns
        return columns.index(columns.names.index(name), column).data(role)

    def test_a_file_gives_the_study_that_python_gives(self):
        assert self.output() is None
        self.widget.open_file(self.file)
        found = prepare(*study_inputs(self.output()))
        assert_same_study(found, dataset_of(self.file))
        assert found.notes == dataset_of(self.file).notes
        assert (len(self.output("training")), len(self.output("test"))) == (45, 15)
        assert [self.cell("call", at) for at in (1, 2, 4)] == [
            "feature",
            "categories",
            "AA, AG, GG",
        ]
        assert self.cell("<b>id</b>", 4) == "left out: a row number"

    def test_sheets_are_joined_and_move_with_the_workflow(self):
        rng, folder = np.random.default_rng(0), self.file.parent
        bed = write_bed(folder / "a.bed", rng.binomial(2, 0.4, (40, 3)))
        for name, columns in ("a.pheno", "hdl ldl"), ("a.covar", "age bmi"):
            rows = (f"I{at} {rng.random():.3f} {rng.random():.3f}\n" for at in range(40))
            (folder / name).write_text(f"#IID {columns}\n" + "".join(rows))
        self.widget.open_file(bed)
        self.widget.open_sheet("pheno", folder / "a.pheno")
        self.widget.open_sheet("covar", folder / "a.covar")
        self.widget.set_role(["ldl"], "target")
        X, y, _, keep, _ = study_inputs(self.output())
        assert (y.name, keep) == ("ldl", ("age", "bmi"))
        assert "hdl" not in X
        assert variants_of(X)["rs1"].place == "1:101"

        with patch.object(OWStudyData, "workflowEnv", lambda _: {"basedir": str(folder.parent)}):
            self.widget.workflowEnvChanged("basedir", str(folder.parent), None)
        stored = self.widget.settingsHandler.pack_data(self.widget)
        moved = folder.parent.rename(self.folder / "second")
        with patch.object(OWStudyData, "workflowEnv", lambda _: {"basedir": str(moved)}):
            assert study_inputs(self.restore(**stored)).keep == ("age", "bmi")
            self.widget.file_box.sheet_fields["covar"].remove.click()
            assert study_inputs(self.output()).keep == ()

    def open_messy(self):
        rng, who = np.random.default_rng(0), np.arange(60) // 3
        example_frame().assign(
            born=[f"0{at % 9 + 1}/1{at % 3}/2001" for at in range(60)],
            crp=[f"{value} mg/L" for value in (-999, *rng.integers(1, 60, 59))],
            rank=rng.permutation(60),
            code=[f"Z{each}" for each in who],
            status=np.where(who % 2, "case", "control"),
        ).to_csv(self.file, index=False)
        self.widget.open_file(self.file)

    def choose(self, name, reading):
        self.widget.view.selectRow(self.widget.columns.names.index(name))
        self.widget.reading.activated.emit(self.widget.reading.findData(reading))
        return prepare(*study_inputs(self.output()))

    def test_each_reading_is_shown_and_can_be_overruled(self):
        self.open_messy()
        assert self.output() is None
        assert "cannot be told apart" in str(self.widget.Error.failed)
        dataset = self.choose("born", "month-first")
        assert self.cell("born", 2) == "dates, month first"
        assert self.cell("born", 4) == "2001-01-10 to 2001-09-12"
        assert self.cell("crp", 2) == "numbers in mg/l, -999 missing"
        assert np.isnan(dataset.features.values[0, dataset.names.index("crp")])

        dataset = self.choose("crp", "numbers")
        assert dataset.features.values[0, dataset.names.index("crp")] == -999
        dataset = self.choose("snp", "categories-and-blank")
        assert dataset.features.categories[1] == ("0", "1", "2", "(blank)")
        assert self.choose("sex", "categories").features.categories[2] == ("1", "2")
        saved = ast.literal_eval(repr(self.widget.settingsHandler.pack_data(self.widget)))
        assert self.choose("snp", "").features.categories[1] is None
        assert (
            prepare(*study_inputs(self.restore(**saved))).features.categories[1]
            == dataset.features.categories[1]
        )

    def test_what_was_dropped_or_grouped_can_be_overruled(self):
        self.widget.roles = {"born": "ignored", "rank": "feature"}  # as release 0.1 may have saved
        self.open_messy()
        dataset = prepare(*study_inputs(self.output()))
        assert [dataset.names[at] for at in dataset.left_out] == ["rank", "code"]
        assert self.cell("code", 1) == "group"
        self.widget.set_role(["rank", "code"], "feature")
        dataset = prepare(*study_inputs(self.output()))
        assert (dataset.left_out, dataset.units) == ({}, None)
        self.widget.set_role(["code"], "ignored")
        assert prepare(*study_inputs(self.output())).units is None

    def test_every_reading_is_offered(self):
        assert list(READING_TITLES) == ["", *READINGS]

    def test_names_stay_text(self):
        self.widget.open_file(self.file)
        self.output()
        assert "&lt;b&gt;id" in self.cell("<b>id</b>", 0, Qt.ToolTipRole)
        self.widget.create_report_html()
        assert "&lt;b&gt;id" in self.widget.report_html
        assert "<b>id" not in self.widget.report_html

    def test_a_bad_target_clears_the_outputs_until_it_is_mended(self):
        self.widget.open_file(self.file)
        self.widget.outcome = "classes"
        self.widget.set_role(["größe"], "target")
        assert self.output() is self.output("test") is None
        assert "almost every row" in str(self.widget.Error.failed)
        self.widget.view.selectRow(self.widget.columns.names.index("sex"))
        next(b for b in self.widget.findChildren(QPushButton) if b.text() == "Target").click()
        assert self.output().domain.class_var.name == "sex"
        assert not self.widget.Error.active

    def test_the_buttons_open_a_file_and_read_it_again(self):
        buttons = {each.text(): each for each in self.widget.findChildren(QPushButton)}
        with patch("AnyQt.QtWidgets.QFileDialog.getOpenFileName") as dialog:
            dialog.return_value = str(self.file), ""
            buttons["Open…"].click()
        first = self.output()
        buttons["Reload"].click()
        assert self.widget.file_box.name.text() == self.file.name
        assert self.output() is not first
        assert len(self.output()) == len(first)

    def test_a_lost_file_is_named_and_not_forgotten(self):
        assert self.restore(path="gone.csv") is None
        assert "gone.csv" in str(self.widget.Error.failed)
        assert self.widget.path == "gone.csv"

    def test_a_workflow_moves_with_its_data(self):
        self.widget.open_file(self.file)
        self.widget.set_role(["sex"], "kept")
        with patch.object(OWStudyData, "workflowEnv") as env:
            env.return_value = {"basedir": str(self.folder / "first")}
            self.widget.workflowEnvChanged("basedir", env()["basedir"], None)
            self.output()
            saved = ast.literal_eval(repr(self.widget.settingsHandler.pack_data(self.widget)))
            assert saved["path"] == "data/study.csv"
            env.return_value = {"basedir": shutil.move(self.folder / "first", self.folder / "next")}
            assert study_inputs(self.restore(**saved)).keep == ("sex",)

    def test_a_wire_overrides_the_file_while_it_is_there(self):
        assert len(self.restore(path="heart_disease.tab")) == 303
        frame = example_frame().assign(family=[at // 2 for at in range(60)])
        table = to_table(frame, "status", "family", keep=["sex"], ignore=["town"])
        self.send_signal(self.widget.Inputs.data, table)
        assert_same_study(prepare(*study_inputs(self.output())), prepare(*study_inputs(table)))
        self.widget.set_role(["town"], "feature")
        assert "town" in study_inputs(self.output()).X
        self.send_signal(self.widget.Inputs.data, None)
        assert len(self.output()) == 303

    def test_a_simulation_shows_its_truth(self):
        table = self.restore(source="simulation", orders="2, 1", reveal=True, noise=3)
        assert table.X.shape == (1000, 23)
        assert set(self.widget.columns.names[:4]) == {"class", "E1_1", "E1_2", "E2_1"}
        assert self.cell("E1_2", 4) == "true effect 1 (2-way)"
        assert mentions(prepare(*study_inputs(table)), "3 genotype noise features")
        self.widget.controls.rows.setValue(200)
        assert len(self.output()) == 200
        assert self.restore(source="simulation", orders="six") is None
        assert "whole numbers" in str(self.widget.Error.failed)

    def test_deletion_in_mid_run_sends_nothing(self):
        self.send_signal(self.widget.Inputs.data, Table("titanic"))
        future = self.widget.task.future
        self.widget.onDeleteWidget()
        self.process_events(future.done)
        assert self.widget.loaded is None
