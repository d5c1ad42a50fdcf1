import numpy as np

from benchmarks.optimizers import graded_table
from orangecontrib.kiedra import Kiedra, UMDAc


def test_real_weights_rank_planted_features_by_their_strength():
    study = Kiedra(UMDAc(20, 20), runs=6, scoring="roc_auc")
    found = [study.fit(*graded_table(seed)).findings_.features for seed in range(3)]
    relevance = np.mean([[feature.relevance for feature in table] for table in found], axis=0)
    assert np.argsort(-relevance)[:3].tolist() == [0, 1, 2]
