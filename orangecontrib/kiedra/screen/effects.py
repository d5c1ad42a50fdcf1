"""The additive effects of all SNPs, in one pass and a bounded amount of further work.

The pass gives every score, and a rough information. That is made exact for the best SNPs, and the
very best odds or hazard ratios are fitted in full. Work is counted in multiplications.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.special import ndtri_exp

from orangecontrib.kiedra.ranks import Indices, Numbers
from orangecontrib.kiedra.screen import additive
from orangecontrib.kiedra.screen.null_model import NullModel
from orangecontrib.kiedra.screen.tails import log_tail
from orangecontrib.kiedra.tasks import Spread, Stage, Task

_TASK_WORK, _EXACT_WORK, _TAIL_WORK, _FITTING_WORK = 3e9, 5e10, 1e10, 1e11
_READING, _FITTING = 50, 20_000  # the work of each for one value, beside that of the design
_MOST_FITS = 500
_WORTH_REFINING = np.log(0.01)
_LARGEST_WALD_ERROR = 1.0  # beyond, Wald's test loses its power (Hauck and Donner, 1977)


class Effects(NamedTuple):
    """For each SNP. An effect is per copy, and NaN if the SNP does not vary beside the covariates.

    Three or more classes have a `log_p`, but no one effect.
    """

    called: Indices
    frequency: Numbers
    effect: Numbers
    error: Numbers
    log_p: Numbers


def additive_effects(
    null: NullModel,
    snps: Indices,
    first: Indices,
    of_labels: Mapping[int, tuple[int, ...]],
    spread: Spread,
) -> Effects:
    """The effects of `snps`, of which those in `first` are refined before any other."""
    model, genome = additive.AdditiveModel.of(null, snps, of_labels), null.subjects.genome
    chromosomes = genome.chromosomes[snps] if genome else np.zeros_like(snps)
    steps = _Steps(model, snps, chromosomes, np.isin(snps, first), spread)
    every, work = np.arange(len(snps)), len(null.rows) * _READING
    called, means, score, squares, rough = steps.take(0, additive.rough_scores, every, work, 0.7)
    information = steps.information(squares, rough)
    estimates = model.first_step(chromosomes, score, squares, information)
    effects = Effects(called.astype(np.intp), means / 2, *estimates)
    return effects if model.is_linear else steps.refined(effects)


@dataclass(frozen=True, eq=False)
class _Steps:
    """A *place* is an index into `snps`, and into their `chromosomes` and `is_first`."""

    model: additive.AdditiveModel
    snps: Indices
    chromosomes: Indices
    is_first: NDArray[np.bool_]
    spread: Spread

    def take(
        self, step: int, function: Callable, places: Indices, work: float, share: float = 0.075
    ) -> Numbers:
        """What `function` gives for the SNPs at `places`, each of which takes so much `work`."""
        order, size = (
            np.argsort(self.chromosomes[places], kind="stable"),
            int(_TASK_WORK / work) + 1,
        )
        ends = np.flatnonzero(np.diff(self.chromosomes[places[order]])) + 1
        tasks: list[Task] = []
        for part in np.split(places[order], np.union1d(ends, np.arange(size, len(order), size))):
            arguments = int(self.chromosomes[part[0]]), self.snps[part]
            tasks.append(Task((Stage.EFFECTS, step, len(tasks)), function, self.model, arguments))
        return np.hstack([*self.spread(tasks, share).values()])[:, np.argsort(order)]

    def information(self, squares: Numbers, rough: Numbers) -> Numbers:
        """Exact for the best SNPs; for the others, `rough` times one factor for each chromosome.

        That is GRAMMAR-Gamma's (Svishcheva et al., 2012), from an even sample of the chromosome.
        """
        chromosomes, work = self.chromosomes, self._projecting
        groups = [np.flatnonzero(chromosomes == each) for each in np.unique(chromosomes)]
        wanted = additive.SAMPLED_SNPS / len(groups)
        sample = np.concatenate([own[:: int(len(own) / wanted) + 1] for own in groups])
        exact = self.take(1, additive.exact_information, sample, work)[0]
        sums = [np.bincount(chromosomes[sample], line) for line in (exact, rough[sample])]
        information = rough * (sums[0] / (sums[1] + 1e-30))[chromosomes]
        best = self._ranked(-squares / (information + 1e-30))[: int(_EXACT_WORK / work) + 1]
        information[best] = self.take(2, additive.exact_information, best, work)[0]
        return information

    def refined(self, effects: Effects) -> Effects:
        """Better odds or hazard ratios, and better tails, for the SNPs that show anything."""
        null, work = self.model.null, self._projecting
        effect, error, log_p = (line.copy() for line in effects[2:])
        best = self._ranked(log_p)
        best = best[log_p[best] <= np.where(self.is_first[best], 0, _WORTH_REFINING)]
        best = best[: int(_TAIL_WORK / work) + 1]
        # The normal tail is too thin for rare alleles. The study has no trend for labels.
        if len(counted := best[null.subjects.features.levels[self.snps[best]] == 0]):
            log_p[counted] = self.take(3, additive.saddlepoint_tails, counted, work)[0]
        walds = np.full(len(effect), np.inf)
        if len(best) and len(null.fit.predictors) == 1:
            work = len(null.rows) * (_FITTING + 10 * len(null.design) ** 2)
            fitted = best[: min(int(_FITTING_WORK / work) + 1, _MOST_FITS)]
            effect[fitted], walds[fitted] = self.take(4, additive.full_fits, fitted, work)
        # As in SAIGE (Zhou et al., 2018), the error is the one that goes with the p-value.
        error[best] = abs(effect[best]) / np.maximum(-ndtri_exp(log_p[best] - np.log(2)), 0.01)
        usable = walds < _LARGEST_WALD_ERROR
        error[usable] = walds[usable] * np.sqrt(null.design_effect)
        log_p[usable] = log_tail((effect[usable] / error[usable]) ** 2, 1)
        return effects._replace(effect=effect, error=error, log_p=log_p)

    def _ranked(self, keys: Numbers) -> Indices:
        return np.lexsort((keys, ~self.is_first))

    @property
    def _projecting(self) -> int:
        null = self.model.null
        axes = len(null.kinship.axes) if null.kinship else 0
        return len(null.rows) * (_READING + len(null.design) + 2 * axes)
