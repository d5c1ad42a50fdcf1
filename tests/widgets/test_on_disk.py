import tempfile
from pathlib import Path
from unittest.mock import patch

import numpy as np
from Orange.evaluation import R2, CrossValidation
from Orange.regression import LinearRegressionLearner
from Orange.widgets.tests.base import WidgetTest

from orangecontrib.kiedra.bridge import sources
from orangecontrib.kiedra.bridge.learners import KiedraLearner
from orangecontrib.kiedra.bridge.selection import SelectPanel
from orangecontrib.kiedra.bridge.tables import with_features
from orangecontrib.kiedra.data.bed import Bed
from orangecontrib.kiedra.data.on_disk import ON_DISK
from orangecontrib.kiedra.study.recipe import Recipe
from orangecontrib.kiedra.widgets.owdependencymap import OWDependencyMap
from orangecontrib.kiedra.widgets.owkiedra import OWKiedra
from orangecontrib.kiedra.widgets.owrelevancerank import OWRelevanceRank
from orangecontrib.kiedra.widgets.owstudydata import OWStudyData
from orangecontrib.kiedra.widgets.owweightedsvm import OWWeightedSVM
from tests.genomes import common_snp, genome, outcome, write_genome

RECIPE = Recipe(runs=2, max_order=1)


class TestSnpsOnDisk(WidgetTest):
    def setUp(self):
        folder = Path(self.enterContext(tempfile.TemporaryDirectory()))
        self.enterContext(patch.object(sources, "SNP_COLUMNS", 100))
        self.X = genome(300)[0]
        self.cause = common_snp(self.X, 30)
        y = outcome("measurement", 3 * self.X[self.cause].to_numpy())
        lines = (f"I{at} {value:.3f}\n" for at, value in enumerate(y))
        (folder / "a.pheno").write_text("#IID trait\n" + "".join(lines))
        self.widget = self.create_widget(OWStudyData)
        self.widget.open_file(write_genome(folder / "a.bed", self.X))
        self.widget.open_sheet("pheno", folder / "a.pheno")

    def output(self, widget, name):
        return self.get_output(getattr(widget.Outputs, name), widget, wait=120_000)

    def study(self, data):
        kiedra = self.create_widget(OWKiedra, stored_settings={"runs": 2, "max_order": 2})
        self.send_signal(kiedra.Inputs.data, data, widget=kiedra)
        return kiedra, self.output(kiedra, "findings")

    def test_snps_have_no_variables_until_they_are_selected(self):
        data = self.output(self.widget, "data")
        assert [each.name for each in data.domain.attributes] == ["SEX"]
        assert "641 features" in self.widget.summary.toPlainText()
        kiedra, study = self.study(data[::-1])
        assert study.findings.confirmed == (self.cause,)
        selected = self.output(kiedra, "selected_data")
        assert ON_DISK not in selected.domain
        np.testing.assert_array_equal(selected.get_column(self.cause), self.X[self.cause][::-1])
        for kind, name in (OWDependencyMap, "selected_data"), (OWRelevanceRank, "reduced_data"):
            view = self.create_widget(kind)
            self.send_signal(view.Inputs.findings, study, widget=view)
            assert self.cause in self.output(view, name).domain
        svm = self.create_widget(OWWeightedSVM)
        self.send_signal(svm.Inputs.findings, study, widget=svm)
        assert np.corrcoef(self.output(svm, "model")(data), data.Y)[0, 1] > 0.7

    def test_many_snps_are_read_at_once_and_can_be_read_from_other_rows(self):
        data, names = self.output(self.widget, "data"), list(self.X.columns[:-50:-1])
        with patch.object(Bed, "values", autospec=True, side_effect=Bed.values) as reads:
            chosen = with_features(data[:100], names)
        assert reads.call_count == 1
        np.testing.assert_array_equal(chosen.X, self.X[names][:100])
        np.testing.assert_array_equal(chosen.ids, data.ids[:100])
        np.testing.assert_array_equal(data[100:].transform(chosen.domain).X, self.X[names][100:])

    def test_a_snp_is_listed_and_takes_a_role(self):
        self.output(self.widget, "data")
        columns = self.widget.columns
        assert columns.index(columns.names.index(ON_DISK), 4).data() == "640 SNPs"
        assert columns.index(columns.names.index(self.cause), 4).data() == "0, 1, 2"
        self.widget.set_role([self.cause], "ignored")
        findings = self.study(self.output(self.widget, "data"))[1].findings
        assert self.cause not in [each.name for each in findings.features]

    def test_a_table_passes_through_study_data_again(self):
        second = self.create_widget(OWStudyData)
        self.send_signal(second.Inputs.data, self.output(self.widget, "training"), widget=second)
        assert self.study(self.output(second, "data"))[1].findings.confirmed == (self.cause,)

    def test_learner_and_preprocessor_are_cross_validated(self):
        data, validation = self.output(self.widget, "data"), CrossValidation(k=2)
        line = LinearRegressionLearner(preprocessors=[SelectPanel(RECIPE)])
        results = validation(data, [KiedraLearner(RECIPE), line], suppresses_exceptions=False)
        assert R2(results).min() > 0.5
