"""What a reader of the findings should know about how the study went."""

from collections.abc import Iterator, Sequence

from orangecontrib.kiedra.data.dataset import Dataset
from orangecontrib.kiedra.data.wording import listed
from orangecontrib.kiedra.screen.evidence import MOST_FEATURES, MOST_SETS
from orangecontrib.kiedra.screen.scanning import Scan
from orangecontrib.kiedra.study.evaluator import MOST_TRAINING_ROWS
from orangecontrib.kiedra.study.findings import Run

_BEYOND_REACH = 4096  # an effort that would take days


def on_runs(planned: int, runs: Sequence[Run]) -> Iterator[str]:
    """Runs that were stopped or filtered out."""
    finished, counted = len(runs), sum(run.counted for run in runs)
    if finished < planned:
        yield f"Stopped early: these findings rest on {finished} of {planned} runs."
    if counted < finished:
        yield f"{counted} of {finished} runs passed the score filter and count for relevance."


def on_scan(data: Dataset, scan: Scan) -> Iterator[str]:
    """What the screen could not cover, and the rows that each step used."""
    if scan.is_pruned:
        yield (
            f"Sets were sought among {scan.searched:,} features, with the best of each run of "
            "neighbouring SNPs, and each signal and covariate was paired with every SNP. A pure "
            "interaction between other SNPs is not ruled out; a higher effort takes in more."
        )
    if len(data.at_once) < len(data.candidates):
        sample = f"an even sample of {len(data.at_once):,} of them"
        yield f"The score with all features is from {sample}."
    for order, effort in scan.effort_needed.items():
        remedy = f"raise the effort to {effort:g} to cover 99%"
        if effort > _BEYOND_REACH:
            remedy = "covering them needs fewer features"
        share = f"{scan.coverage[order]:.0%}" if scan.coverage[order] >= 0.01 else "under 1%"
        yield f"The scan covered {share} of the sets of {order} features; {remedy}."
    if beyond := [order for order in scan.coverage if order not in scan.evidence.orders]:
        yield f"Too few rows to show sets of {beyond[0]} or more features, so none were sought."
    if weak := [o for o in scan.evidence.orders if o not in {*scan.power, *scan.effort_needed}]:
        yield f"The power for sets of {weak[0]} or more is under 80%, even for a strong effect."
    null = scan.evidence.null
    if sum(len(term) == 1 for term in null.terms) == MOST_FEATURES:
        yield f"The search for signals ended at its limit of {MOST_FEATURES} single features."
    if scan.evidence.overflowed:
        yield f"Only the first {MOST_SETS} interacting sets are reported; more were significant."
    if (complete := int(null.subjects.testable.sum())) < len(data.rows):
        yield f"The tests use the {complete:,} rows that have a value for every kept covariate."
    if (tested := len(null.rows)) < complete:
        yield f"Related rows share their outcome, so the tests count {tested:,} independent rows."
    if len(data.rows) > MOST_TRAINING_ROWS:
        sample = f"a sample of {MOST_TRAINING_ROWS:,} rows"
        yield f"Each model learnt from {sample}; all rows were scored."


def on_effects(undetermined: Sequence[str]) -> list[str]:
    if not undetermined:
        return []
    return [
        "The data alone cannot size these effects, as when a panel separates the classes or its "
        f"members overlap, so a weak prior holds them: {listed(undetermined)}."
    ]
