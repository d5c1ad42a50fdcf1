import numpy as np
import pytest

from orangecontrib.kiedra import BMDA, Kiedra
from orangecontrib.kiedra.views.methods import describe_methods
from tests.example_findings import untested

QUICK = {"optimizer": BMDA(pool=8, iterations=3), "runs": 2, "cv": 3, "n_jobs": 1}


@pytest.mark.parametrize(
    ("study", "phrases"),
    [
        (
            Kiedra(max_order=2, **QUICK),
            ["sets of up to 2", "one nat per feature", "Bonferroni", "credible set"],
        ),
        (
            Kiedra.paper(**QUICK),
            ["3-fold", "random 25%", "penalty of 0.1", "least 0.7", "No significance"],
        ),
    ],
)
def test_the_paragraph_follows_a_real_studys_settings(study, phrases):
    X = np.random.default_rng(0).normal(size=(80, 4))
    text = describe_methods(study.fit(X, X[:, 0] > 0).findings_)
    for phrase in ["4 features in 80 rows", "2 runs, BMDA", "pool of 8", *phrases]:
        assert phrase in text


def test_covariates_and_the_accuracy_filter_are_named():
    text = describe_methods(untested())
    assert "Every model held age." in text
    assert "scored above 0.8" in text
