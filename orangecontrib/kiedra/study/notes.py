"""What a reader of the findings should know about how the study went."""

from collections.abc import Iterator

from orangecontrib.kiedra.data.dataset import Dataset
from orangecontrib.kiedra.screen.scanning import Scan
from orangecontrib.kiedra.study.bench import MOST_ROWS

_BEYOND_REACH = 4096  # an effort that would take days


def on_runs(planned: int, finished: int, counted: int) -> Iterator[str]:
    """Runs that were stopped or filtered out."""
    if finished < planned:
        yield f"Stopped early: these findings rest on {finished} of {planned} runs."
    if counted < finished:
        yield f"{counted} of {finished} runs passed the score filter and count for relevance."


def on_scan(data: Dataset, scan: Scan) -> Iterator[str]:
    """What the screen could not cover, and the rows that each step used."""
    for order, effort in scan.effort_needed.items():
        remedy = f"raise the effort to {effort:g} to cover 99%"
        if effort > _BEYOND_REACH:
            remedy = "covering them needs fewer features"
        share = f"{scan.coverage[order]:.0%}" if scan.coverage[order] >= 0.01 else "under 1%"
        yield f"The scan covered {share} of the sets of {order} features; {remedy}."
    if beyond := [order for order in scan.coverage if order not in scan.evidence.orders]:
        yield f"Too few rows to show sets of {beyond[0]} or more features, so none were sought."
    if (tested := len(scan.evidence.rows)) < len(data.labels):
        yield f"Related rows share their class, so the tests count {tested:,} independent rows."
    if len(data.labels) > MOST_ROWS:
        yield f"Each classifier learnt from a sample of {MOST_ROWS:,} rows; all rows were scored."
