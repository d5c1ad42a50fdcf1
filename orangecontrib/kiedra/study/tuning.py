"""Choosing an SVM's width and C from the data."""

from dataclasses import replace
from typing import Any

from orangecontrib.kiedra.wrapper.fitness import Fitness
from orangecontrib.kiedra.wrapper.learners import Weights
from orangecontrib.kiedra.wrapper.settings import SVM

_WORTH_A_CHANGE = 0.004


def tuned(fitness: Fitness, candidate: Weights) -> Any:
    """The fitness's learner, with what was left open set to suit `candidate`.

    Clinical tables want a wide kernel, and pure interactions a narrow one. The slope between them
    can mislead, so the first three widths are always tried.
    """
    learner = fitness.learner
    if not isinstance(learner, SVM):
        return learner
    open_width = learner.gamma is None and learner.sharpness is None and learner.kernel == "rbf"
    best = replace(learner, C=learner.C or 1.0, sharpness=learner.sharpness or 1.0)
    if not candidate.any() or not (open_width or learner.C is None):
        return best
    best_score = fitness.score(candidate, best)

    def improves(**change: Any) -> bool:
        nonlocal best, best_score
        other = replace(best, **change)
        score = fitness.score(candidate, other)
        if score <= best_score + _WORTH_A_CHANGE:
            return False
        best, best_score = other, score
        return True

    if open_width:
        sharper = improves(sharpness=2.5)
        if improves(sharpness=6.0):
            improves(sharpness=15.0)
        elif not sharper:
            improves(sharpness=0.3)
    if learner.C is None and improves(C=8.0):
        improves(C=64.0)
    return best
