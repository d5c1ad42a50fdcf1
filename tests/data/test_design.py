import numpy as np
import pandas as pd
import pytest

from orangecontrib.kiedra.data.columns import clean_frame
from orangecontrib.kiedra.data.design import Design, apply_design
from tests.example_study import example_frame


def test_filters_touch_only_genotypes_that_are_plain_features():
    rare = np.r_[[1] * 4, [0] * 56]
    frame = example_frame().assign(
        rare=rare,
        flipped=2 - rare,
        letters=np.where(rare, "CT", "TT"),
        enough=np.r_[[2] * 3, [0] * 57],
        covariate=rare[::-1],
    )
    design = Design({"covariate": "kept"}, min_frequency=0.05, max_missing=0.02)
    designed = apply_design(clean_frame(frame), design)
    assert set(designed.left_out) == {"snp", "rare", "flipped", "letters"}
    assert set(designed.frame) == set(frame) - set(designed.left_out)
    assert "Left out as a genotype missing in over 2% of rows: 'snp'." in designed.notes


@pytest.mark.parametrize("share", [0.25, 0.75])
def test_the_split_is_stratified_and_keeps_groups_whole(share):
    frame = example_frame(240).assign(family=np.arange(240) // 3, status=np.arange(240) < 24)
    design = Design({"family": "group"}, test_share=share)
    training, test = apply_design(clean_frame(frame), design).split
    assert sorted([*training, *test]) == list(range(240))
    assert not set(frame["family"][training]) & set(frame["family"][test])
    assert (len(test), frame["status"][test].sum()) == (240 * share, 24 * share)


def test_shuffled_noise_copies_features_only():
    frame = pd.DataFrame({"class": [0, 1] * 10, "dose": np.arange(20.0) ** 0.5})
    noisy = apply_design(frame, Design(noise=2, noise_kind="shuffled")).frame
    assert sorted(noisy["noise1"]) == sorted(noisy["noise2"]) == list(frame["dose"])


def test_roles_survive_a_problem():
    designed = apply_design(
        clean_frame(example_frame()), Design({"größe": "target"}, outcome="classes")
    )
    assert "almost every row" in designed.problem
    assert designed.having("target") == ["größe"]
