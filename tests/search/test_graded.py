import numpy as np

from benchmarks.optimizers import graded_table
from orangecontrib.kiedra import Kiedra, UMDAc


def test_real_weights_rank_planted_features_by_their_strength():
    studies = [Kiedra(UMDAc(20, 20)).fit(*graded_table(seed)) for seed in range(4)]
    relevance = [[feature.relevance for feature in each.findings_.features] for each in studies]
    strong, middling, weak, *noise = np.mean(relevance, axis=0)
    assert strong > middling > weak > np.mean(noise)
