"""The figures in doc/optimizers.md. Run ``python -m benchmarks.optimizers [PART]``."""

import warnings
from collections.abc import Callable, Iterable, Sequence
from functools import partial
from importlib.util import find_spec
from time import perf_counter

import numpy as np
import Orange.data
from sklearn.datasets import load_breast_cancer
from threadpoolctl import threadpool_limits

from benchmarks import common
from orangecontrib.kiedra import BMDA, EBNA, PBIL, TILDA, UMDA, Kiedra, PBILc, UMDAc, cGA
from orangecontrib.kiedra.bridge.tables import study_inputs
from orangecontrib.kiedra.search import Optimizer
from orangecontrib.kiedra.search.attempts import repeat
from orangecontrib.kiedra.search.comparison import Comparison
from orangecontrib.kiedra.search.functions import (
    Benchmark,
    IsingChain,
    LeadingOnes,
    OneMax,
    Sphere,
    Traps,
)
from orangecontrib.kiedra.study.cost import WrapperProblem

CONTINUOUS = (UMDAc, PBILc, TILDA)
FIRST_SEED = 2000
SLOPES = (3.0, 1.3, 0.6)
seeds = partial(common.seeds, first=FIRST_SEED)


def contenders(pool: int, iterations: int = 80) -> dict[str, Optimizer]:
    others = (algorithm(pool, iterations) for algorithm in (UMDA, EBNA, PBIL, cGA, *CONTINUOUS))
    return {
        "BMDA": BMDA(pool, iterations),
        "BMDA, chi-square": BMDA(pool, iterations, "chi2"),
        **{optimizer.name: optimizer for optimizer in others},
    }


NAMES = tuple(contenders(20))


def print_table(names: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    common.header(*names)
    for cells in rows:
        common.row(*cells)


def structure() -> None:
    """Functions that need a model of dependencies: runs that reach the optimum."""
    cases = (
        (IsingChain(60), "Ising chain", 2000, 40),
        (Traps(60), "15 traps of 4", 2000, 18),
        (Traps(60), "15 traps of 4", 2000, 40),
        (Traps(60), "15 traps of 4", 900, 40),
    )
    rows, count = [], 10
    for function, title, pool, iterations in cases:
        row: list[object] = [title, pool, iterations]
        for algorithm in (UMDA, BMDA, EBNA):
            runs = [algorithm(pool, iterations).maximize(function, 60, s) for s in seeds(count)]
            row.append(f"{sum(run.fitness == function.optimum for run in runs)}/{count}")
            if isinstance(function, IsingChain) and algorithm is BMDA:
                links = set(map(tuple, function.links))
                found = [len(links & set(map(tuple, run.edges))) for run in runs]
                print(f"Links of the chain in BMDA's forest, of {len(links)}: {found}")
        rows.append(row)
    print_table(["Function", "Pool", "Generations", "UMDA", "BMDA", "EBNA"], rows)


def functions() -> None:
    """Every optimizer on every test function: mean best fitness on an equal budget."""
    problems = (OneMax(40), LeadingOnes(40), IsingChain(40), Traps(40), Sphere(40))
    for pool, budget in ((20, 800), (500, 15_000)):
        columns = []
        for problem in problems:
            entrants = [(optimizer, problem) for optimizer in contenders(pool).values()]
            rounds = repeat(entrants, 5, budget, FIRST_SEED, n_jobs=1)
            columns.append([f"{x:z.2f}" for x in Comparison(NAMES, rounds).summary("fitness")[0]])
        titles = [f"{problem.name} ({problem.optimum:g})" for problem in problems]
        header = [f"Pool {pool}, {budget:,} evaluations", *titles]
        print_table(header, zip(NAMES, *columns, strict=True))


def real_tables() -> dict[str, tuple]:
    heart = study_inputs(Orange.data.Table("heart_disease"))
    return {
        "Heart disease": (heart.X, heart.y),
        "Breast cancer": load_breast_cancer(return_X_y=True),
    }


def wrapper() -> None:
    """Every optimizer on the wrapper cost of real data, as in the Black Box Tester."""
    shown = {"fitness": 3, "held_out": 3, "size": 1, "computed": 0}
    for title, table in real_tables().items():
        problem = WrapperProblem(*table)
        entrants = [(optimizer, problem) for optimizer in contenders(20).values()]
        rounds = repeat(entrants, 10, 500, FIRST_SEED)
        comparison = Comparison(NAMES, rounds)
        columns = [
            [
                f"{mean:.{digits}f} ± {sd:.{digits}f}"
                for mean, sd in np.transpose(comparison.summary(name))
            ]
            for name, digits in shown.items()
        ]
        header = [title, "Fitness", "Held-out score", "Subset size", "Computed"]
        print_table(header, zip(NAMES, *columns, strict=True))
        least = min(each.p_value for each in comparison.differences() if each.measure == "held_out")
        print(f"Least adjusted p-value between held-out scores: {least:.2f}")


def study() -> None:
    """Every optimizer inside a whole study of real data: held-out score (features in the panel)."""
    tables, columns = real_tables(), []
    for table in tables.values():
        found = [
            Kiedra(optimizer, runs=10, random_state=FIRST_SEED).fit(*table).findings_
            for optimizer in contenders(20, iterations=20).values()
        ]
        columns.append([f"{each.held_out.score:.3f} ({len(each.selected)})" for each in found])
    print_table(["Optimizer", *tables], zip(NAMES, *columns, strict=True))


def graded_table(seed: int, rows: int = 400, noise: int = 5) -> tuple[np.ndarray, np.ndarray]:
    """Normal features, the first of which move the log odds of the class by `SLOPES`."""
    rng = np.random.default_rng(seed)
    X = rng.standard_normal((rows, len(SLOPES) + noise))
    return X, (X[:, : len(SLOPES)] @ SLOPES > rng.logistic(size=rows)).astype(int)


def graded() -> None:
    """Planted features of falling strength: their relevance, and that of the best noise."""
    rows = []
    for algorithm in (BMDA, *CONTINUOUS):
        relevances = []
        for seed in seeds(5):
            fitted = Kiedra(algorithm(20, 20), runs=10, random_state=seed)
            fitted.fit(*graded_table(seed))
            relevance = [feature.relevance for feature in fitted.findings_.features]
            relevances.append([*relevance[: len(SLOPES)], max(relevance[len(SLOPES) :])])
        falls = np.diff(relevances) < 0
        counts = (f"{part.all(axis=1).sum()}/{len(part)}" for part in (falls[:, :-1], falls))
        means = (f"{mean:.2f}" for mean in np.mean(relevances, axis=0))
        rows.append([algorithm.__name__, *means, *counts])
    titles = (f"Slope {slope}" for slope in SLOPES)
    print_table(["Optimizer", *titles, "Best noise", "In order", "And above all noise"], rows)


def race(
    ours: Optimizer, function: Benchmark, peer: Callable[[], object], one: Callable, count: int
) -> list[object]:
    """Mean fitness and seconds of both programs. `one` is `function` for a single candidate."""
    results = []
    for seed in seeds(count):
        began = perf_counter()
        run = ours.maximize(function, function.size, seed)
        between = perf_counter()
        np.random.seed(seed)  # noqa: NPY002 (EDAspy draws from the global generator)
        theirs = peer().minimize(lambda row: -one(row), output_runtime=False)
        times = between - began, perf_counter() - between
        results.append([run.fitness, -theirs.best_cost, run.generation, *times])
    fitness, their_fitness, generations, seconds, their_seconds = np.mean(results, axis=0)
    # A run of ours that settles early gains nothing by it here.
    ratio = (their_seconds / ours.iterations) / (seconds / generations)
    title = f"{ours.name}, {function.name} of {function.size}"
    figures = (f"{value:.3g}" for value in (fitness, their_fitness, seconds, their_seconds, ratio))
    return [title, ours.pool, ours.iterations, *figures]


def edaspy() -> None:
    """Our UMDA and EBNA against EDAspy's, at equal pool and generations, on one thread."""
    if not find_spec("EDAspy"):
        print("EDAspy is not installed; doc/optimizers.md says how to get it.")
        return
    vars(np)["product"] = np.prod  # pgmpy 0.1.22 uses this name, which NumPy 2 dropped.
    warnings.simplefilter("ignore")
    from EDAspy import optimization as peer

    def their_umda() -> object:
        # With its default bounds of 0.2 and 0.8 it does not reach the optimum.
        return peer.UMDAd(200, 22, 22, 100, lower_bound=0, upper_bound=1, disp=False)

    def their_ebna() -> object:
        return peer.EBNA(200, 8, 8, 16, [[0, 1]] * 16, [[0.5, 0.5]] * 16, disp=False)

    chain = IsingChain(16, shuffle=False)
    with threadpool_limits(1):
        rows = [
            race(UMDA(200, 22), OneMax(100, shuffle=False), their_umda, np.ndarray.sum, 20),
            race(EBNA(200, 8), chain, their_ebna, lambda row: (row[1:] == row[:-1]).sum(), 3),
        ]
    titles = ["Fitness", "EDAspy's", "Seconds", "EDAspy's", "Speed-up per generation"]
    print_table(["Case", "Pool", "Generations", *titles], rows)


if __name__ == "__main__":
    common.main(__doc__, [structure, functions, wrapper, study, graded, edaspy])
