"""The paper's three experiments: as published, with our paper preset, and with our defaults."""

import functools
import io
import time
from collections import Counter
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure
from PIL import Image

from benchmarks import peers
from benchmarks.common import (
    FIRST_SEED,
    PROBLEMS,
    epistasis,
    header,
    main,
    public_table,
    remembered,
    row,
)
from benchmarks.detection import true_and_false
from orangecontrib.kiedra import BMDA, EBNA, SVM, UMDA, Findings, Kiedra, PaperProtocol
from orangecontrib.kiedra.views.dependencies import draw_network, draw_tree
from orangecontrib.kiedra.views.network import CO_SELECTION, build_network
from orangecontrib.kiedra.views.picture import Picture
from orangecontrib.kiedra.views.relevance import Ranking, draw_runs

IMAGES = Path(__file__).parents[1] / "doc" / "images"
FILES = 20
TABLES = ("ionosphere", "soybean", "colic.orig", "anneal.orig", "segment")
OPTIMIZERS = {"Kiedra": BMDA(), "wKiera": UMDA(), "EBNA": EBNA()}
NINE = {"SEX", "MALAISE", "LIVER_BIG", "LIVER_FIRM", "SPLEEN_PALPABLE", "SPIDERS", "ASCITES"}
NINE |= {"ALBUMIN", "HISTOLOGY"}


@remembered
def _preset(problem: str, number: int, noise: int, share: float = 0.25) -> tuple[int, int]:
    X, y, truth = epistasis(problem, number, noise, "uniform")
    study = Kiedra.paper(protocol=PaperProtocol(share), random_state=number).fit(X, y)
    selected = set(study.findings_.selected)
    return len(selected & truth), len(selected - truth)


def _defaults(problem: str, number: int, noise: int) -> tuple[int, int]:
    return true_and_false(problem, number, noise, "uniform")


@functools.partial(remembered, ours=False)
def _relieff(problem: str, number: int, noise: int) -> tuple[int, int]:
    X, y, truth = epistasis(problem, number, noise, "uniform")
    scores = peers.relieff(X.astype(dict.fromkeys(truth, "category")), y, number)
    selected = set(scores.index[scores > 0])
    return len(selected & truth), len(selected - truth)


def experiment1() -> None:
    """Experiment 1: files with exactly the true SNPs"""
    methods = {"Paper preset": _preset, "Defaults": _defaults, "ReliefF": _relieff}
    header("Problem", "Noise features", *methods)
    figure = Figure((10, 5.2), layout="constrained")
    panels = figure.subplots(2, len(PROBLEMS), sharey="row")
    for line, noise in zip(panels, (5, 10), strict=True):
        line[0].set_ylabel(f"Noise features rejected, of {noise}")
        for axes, (problem, order) in zip(line, PROBLEMS.items(), strict=True):
            counts = [Counter(m(problem, n, noise) for n in range(FILES)) for m in methods.values()]
            row(problem, noise, *(f"{count[order, 0]} of {FILES}" for count in counts))
            _bubbles(axes, dict(zip(methods, counts, strict=True)), order, noise)
            axes.set_title(problem, fontsize=10)
    figure.supxlabel(f"True SNPs selected (a bubble's area counts files, of {FILES})", fontsize=10)
    legend = figure.legend(*axes.get_legend_handles_labels(), loc="outside upper center", ncols=3)
    for handle in legend.legend_handles:
        handle.set_sizes([90])
    figure.savefig(IMAGES / "experiment-1.png", dpi=100)


def _bubbles(axes, counts: dict[str, Counter], order: int, noise: int) -> None:
    styles = (
        {"color": "#56B4E9", "alpha": 0.8, "linewidths": 0},
        {"facecolors": "none", "edgecolors": "black", "linewidths": 1.4},
        {"color": "#E69F00", "alpha": 0.7, "linewidths": 0},
    )
    for (method, count), style in zip(counts.items(), styles, strict=True):
        true, false = np.transpose(list(count))
        axes.scatter(true, noise - false, [24 * n for n in count.values()], label=method, **style)
    axes.set_yticks(range(0, noise + 1, noise // 5))
    axes.set(xlim=(-0.7, order + 0.8), ylim=(-0.08 * noise, 1.14 * noise), xticks=range(order + 1))


def three_quarters() -> None:
    """Where the preset mostly fails, the same with 75% of the rows for training"""
    header("Problem", "Noise features", "Exact")
    for problem, noise in ("fourwayNoLow", 5), ("fourwayNoLow", 10), ("fivewayNoLow", 5):
        counts = [_preset(problem, number, noise, 0.75) for number in range(FILES // 4)]
        row(problem, noise, f"{counts.count((PROBLEMS[problem], 0))} of {len(counts)}")


@remembered
def _ten_runs(table: str, method: str, preset: bool) -> tuple[Findings, float]:
    settings = {"optimizer": OPTIMIZERS[method], "runs": 10, "random_state": FIRST_SEED}
    study = Kiedra(scoring="accuracy", n_jobs=1, **settings)
    if preset:
        study = Kiedra.paper(protocol=PaperProtocol(0.5), n_jobs=1, **settings)
        if method == "EBNA":
            from Orange.classification import NaiveBayesLearner

            from orangecontrib.kiedra.bridge.estimators import to_estimator

            study.set_params(learner=to_estimator(NaiveBayesLearner()))
    X, y = public_table(table)
    start = time.perf_counter()
    return study.fit(X, y).findings_, (time.perf_counter() - start) / 10


def experiment2() -> None:
    """Experiment 2: mean and standard deviation over 10 runs"""
    columns = ("Features", "Search accuracy", "Held-out accuracy", "Evaluations", "Seconds")
    header("Table", "Method", "Protocol", *columns)
    for table in TABLES:
        for method in OPTIMIZERS:
            for protocol in ("preset", "defaults"):
                findings, seconds = _ten_runs(table, method, protocol == "preset")
                measures = [
                    (len(r.weights), 100 * r.search_score, 100 * r.held_out_score, r.evaluations)
                    for r in findings.runs
                ]
                spread = zip(np.mean(measures, 0), np.std(measures, 0, ddof=1), strict=True)
                cells = (f"{mean:.1f} ± {sd:.1f}" for mean, sd in spread)
                row(table, method, protocol, *cells, f"{seconds:.2f}")


def experiment3() -> None:
    """Experiment 3: Hepatitis"""
    preset = functools.partial(Kiedra.paper, protocol=PaperProtocol(0.5, 0.5, 0.8), runs=100)
    wide = SVM(C=100, gamma=0.1, class_weight=None)
    studies = {
        "preset": preset(),
        "preset without the size term": preset(size_penalty=0),
        "preset without it, gamma = 0.1": preset(size_penalty=0, learner=wide),
        "defaults": Kiedra(),
    }
    columns = ("Runs that count", "Relevances", "Selected", "Of the paper's nine")
    header("Protocol", *columns, "Search", "Held out")
    for name, study in studies.items():
        findings = (
            study.set_params(random_state=FIRST_SEED).fit(*public_table("hepatitis")).findings_
        )
        relevances = [feature.relevance for feature in findings.features]
        span = f"{min(relevances):.2f} to {max(relevances):.2f}"
        counted, shared = sum(run.counted for run in findings.runs), NINE & set(findings.selected)
        scores = findings.search_score, findings.held_out.score
        row(name, counted, span, ", ".join(findings.selected), len(shared), *scores)
        if name == "preset":
            _figure_7(findings)


def _figure_7(findings: Findings) -> None:
    network = build_network(findings, CO_SELECTION)
    drawings = (
        functools.partial(draw_runs, Ranking.of_panel(findings)),
        functools.partial(draw_network, network),
        functools.partial(draw_tree, network),
    )
    panels = [Image.open(io.BytesIO(Picture(each).encode("png"))) for each in drawings]
    size = max(panel.width for panel in panels), sum(panel.height for panel in panels)
    figure, top = Image.new("RGB", size, "white"), 0
    for panel in panels:
        figure.paste(panel, (0, top))
        top += panel.height
    figure.thumbnail((800, figure.height))
    figure.quantize(dither=Image.Dither.NONE).save(IMAGES / "experiment-3.png", optimize=True)


if __name__ == "__main__":
    main(__doc__, [experiment1, three_quarters, experiment2, experiment3])
