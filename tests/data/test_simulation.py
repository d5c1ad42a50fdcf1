from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from scipy.stats import binom, chi2_contingency, chisquare
from sklearn.linear_model import LogisticRegression

from orangecontrib.kiedra.data.simulation import NOISE_KINDS, Effect, add_noise, simulate


def association(frame, names):
    cells = frame[list(names)].to_numpy() @ 3 ** np.arange(len(names))
    return chi2_contingency(pd.crosstab(cells, frame["class"]))


@pytest.mark.parametrize("order", [2, 3, 4, 5])
@pytest.mark.parametrize("case_share", [0.5, 0.15])
def test_an_interaction_is_pure_beside_other_effects(order, case_share):
    effects = [Effect(order), Effect(1, 1.0), Effect(2, 1.0)]
    study = simulate(effects, 40_000, 8, frequencies=(0.15, 0.45), case_share=case_share)
    assert study.frame["class"].mean() == case_share
    assert association(study.frame, study.truth[0]).pvalue < 1e-50
    for subset in combinations(study.truth[0], order - 1):
        assert association(study.frame, subset).pvalue > 1e-3


def test_a_main_effect_has_its_strength_in_log_odds():
    study = simulate([Effect(1, 0.8)], 40_000, 3)
    snp = study.frame[list(study.truth[0])]
    model = LogisticRegression().fit(snp / snp.std(), study.frame["class"])
    assert model.coef_.item() == pytest.approx(0.8, abs=0.04)


def test_genotypes_are_in_hardy_weinberg_equilibrium():
    counts = np.bincount(simulate([], 20_000, 1, frequencies=(0.3, 0.3)).frame["SNP1"])
    assert chisquare(counts, 20_000 * binom.pmf(range(3), 2, 0.3)).pvalue > 0.01


def test_a_default_five_way_effect_is_as_strong_as_the_public_ones(shared_data):
    public = pd.read_csv(min((shared_data / "epistasis" / "fiveway").iterdir()), sep="\t")
    expected = association(public.rename(columns=str.lower), [f"x{at}" for at in range(1, 6)])
    study = simulate([Effect(5)], 3000, 100)
    found = association(study.frame, study.truth[0])
    assert found.statistic == pytest.approx(expected.statistic, rel=0.2)


def test_the_seed_fixes_the_study_and_names_hide_the_truth():
    study, named = simulate(random_state=3), simulate(random_state=3, reveal=True)
    np.testing.assert_array_equal(study.frame, named.frame)
    assert list(study.frame) == [*(f"SNP{at}" for at in range(1, 21)), "class"]
    assert named.truth == (("E1_1", "E1_2", "E1_3"),)
    assert study.truth != simulate(random_state=4).truth


@pytest.mark.parametrize(
    "options", [{"features": 2}, {"case_share": 0}, {"frequencies": (0.4, 0.2)}, {"rows": 10**7}]
)
def test_impossible_studies_are_refused(options):
    with pytest.raises(ValueError, match=r"SNPs|cases|frequencies|limit"):
        simulate(**options)


@pytest.mark.parametrize("kind", NOISE_KINDS)
def test_noise_is_unrelated_to_a_study_of_the_same_seed(kind):
    frame = simulate(features=5).frame.rename(columns={"SNP1": "noise1"})
    frame.index = frame.index[::-1]
    widened = add_noise(frame, 5, kind)
    pd.testing.assert_frame_equal(widened.iloc[:, :6], frame)
    assert list(widened)[6:] == [f"noise{at}" for at in range(2, 7)]
    assert np.abs(np.corrcoef(widened.T)[:6, 6:]).max() < 0.12
