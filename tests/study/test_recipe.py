from dataclasses import replace

from orangecontrib.kiedra import BMDA, UMDA, Kiedra
from orangecontrib.kiedra.study.recipe import Recipe


def test_the_defaults_are_those_of_kiedra():
    assert Recipe().build().get_params() == Kiedra().get_params()
    assert Recipe(paper=True).build().get_params() == Kiedra.paper().get_params()


def test_the_paper_preset_keeps_only_the_kind_of_optimizer_runs_and_seed():
    recipe = Recipe(UMDA(pool=50), cv=3, scoring="roc_auc", runs=4, random_state=7, paper=True)
    expected = Kiedra.paper(optimizer=UMDA(20, 80), runs=4, random_state=7, keep=["age"])
    assert recipe.build(["age"]).get_params() == expected.get_params()
    assert replace(recipe, optimizer=BMDA(criterion="mi")).build().optimizer.criterion == "sim"
