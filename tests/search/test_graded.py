from benchmarks.optimizers import graded_table
from orangecontrib.kiedra import Kiedra, UMDAc


def test_real_weights_rank_planted_features_by_their_strength():
    study = Kiedra(UMDAc(20, 20), runs=10).fit(*graded_table(0))
    strong, middling, weak, *noise = (feature.relevance for feature in study.findings_.features)
    assert strong > middling > weak > sum(noise) / len(noise)
