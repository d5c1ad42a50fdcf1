"""`kiedra run`: from a file to findings, without Orange or Qt."""

import signal
import sys
import time
from argparse import Namespace
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from threading import Event

import joblib
import pandas as pd
from tqdm import tqdm

from orangecontrib.kiedra import search
from orangecontrib.kiedra.cli.printing import INTERRUPTED, print_findings, tell
from orangecontrib.kiedra.cli.saving import prepare_folder, save, store_in
from orangecontrib.kiedra.data.limits import SNP_COLUMNS
from orangecontrib.kiedra.data.on_disk import feature_count
from orangecontrib.kiedra.data.reading import read_table
from orangecontrib.kiedra.data.roles import split_roles
from orangecontrib.kiedra.data.wording import listed
from orangecontrib.kiedra.study.progress import COMPILING, Progress
from orangecontrib.kiedra.study.recipe import Recipe
from orangecontrib.kiedra.views.provenance import Provenance

CONNECT_SECONDS = 10
_LOG_SECONDS = 60


def main(options: Namespace) -> int:
    X, y, groups = split_roles(
        _read(options, options.file, options.pheno, options.covar, options.target),
        options.target,
        options.group,
        options.ignore,
        time=options.time,
        outcome=options.outcome,
        keep=options.keep,
    )
    test = _test_cohort(options, y, groups)
    if options.out is not None:
        named = "file", "pheno", "covar", "test", "test_pheno", "test_covar"
        inputs = [path for name in named if (path := getattr(options, name))]
        prepare_folder(options.out, inputs)
        provenance = Provenance.of_files(inputs, options.line)
    target = " with ".join(reversed(pd.DataFrame(y).columns))
    tell(f"The target is {target}; {len(X):,} rows and {feature_count(X):,} features.")
    study = Recipe(
        optimizer=getattr(search, options.optimizer)() if options.optimizer else None,
        runs=options.runs,
        max_order=options.max_order,
        effort=options.effort,
        kinship=options.kinship,
        random_state=options.seed,
        n_jobs=options.jobs,
        paper=options.paper,
        case=options.case,
    ).build(options.keep, options.outcome)

    with ExitStack() as stack:
        if options.scheduler is not None:
            stack.enter_context(_cluster(options.scheduler))
        interrupted = stack.enter_context(_interruption())
        watch = stack.enter_context(_progress_bar())
        store = None if options.out is None else store_in(options.out)
        study.fit(X, y, groups, test=test, watch=watch, stop=interrupted.is_set, store=store)

    try:
        print_findings(study.findings_, options.json)
    finally:  # A closed pipe must not cost the files.
        if options.out is not None:
            results = study.findings_, study.associations_, study.model_
            save(options.out, *results, provenance, stopped=interrupted.is_set())
            if store and study.findings_.finished:
                store.forget()
    return INTERRUPTED if interrupted.is_set() else 0


def _read(
    options: Namespace, file: Path, pheno: Path | None, covar: Path | None, target: str | None
) -> pd.DataFrame:
    return read_table(
        file, dict(options.read), pheno=pheno, covar=covar, target=target, snp_columns=SNP_COLUMNS
    )


def _test_cohort(
    options: Namespace, y: pd.Series | pd.DataFrame, groups: pd.Series | None
) -> tuple[pd.DataFrame, pd.Series | pd.DataFrame, pd.Series | None] | None:
    """Its columns have the roles that they have in the study."""
    if options.test is None:
        if options.test_pheno or options.test_covar:
            raise ValueError("--test-pheno and --test-covar belong to a cohort; give --test too.")
        return None
    outcome = pd.DataFrame(y).columns
    sheets = options.test_pheno or options.pheno, options.test_covar or options.covar
    table = _read(options, options.test, *sheets, outcome[-1])
    if absent := [name for name in outcome if name not in table.columns]:
        raise ValueError(
            f"'{options.test.name}' lacks the outcome {listed(absent)}; add it, or use kiedra "
            "predict, which needs none."
        )
    truth = table[outcome] if isinstance(y, pd.DataFrame) else table[y.name]
    return table, truth, None if groups is None else table.get(groups.name)


@contextmanager
def _cluster(address: str) -> Iterator[None]:
    try:
        from distributed import Client
    except ImportError as error:
        raise ValueError(
            '--scheduler needs Dask; install it with: pip install "orange3-kiedra[dask]"'
        ) from error
    try:
        client = Client(address, timeout=CONNECT_SECONDS)
    except (OSError, ValueError) as error:
        raise ValueError(
            f"No Dask scheduler answers at {address}; check the address and that it is running."
        ) from error
    with client, joblib.parallel_config(backend="dask"):
        yield


@contextmanager
def _interruption() -> Iterator[Event]:
    """The first Ctrl-C sets the event; a second ends the program."""
    interrupted = Event()

    def handle(*_: object) -> None:
        interrupted.set()
        signal.signal(signal.SIGINT, signal.SIG_DFL)

    previous = signal.signal(signal.SIGINT, handle)
    try:
        yield interrupted
    finally:
        signal.signal(signal.SIGINT, previous)


@contextmanager
def _progress_bar() -> Iterator[Callable[[Progress], None]]:
    """A bar on a terminal; elsewhere, a line if there is compiling to wait for, and each minute."""
    layout = "{percentage:3.0f}% |{bar:20}| {elapsed} {desc}"
    hidden, told, due = not sys.stderr.isatty(), Event(), time.monotonic() + _LOG_SECONDS
    with tqdm(total=1, bar_format=layout, leave=False, miniters=0, disable=hidden) as bar:

        def watch(progress: Progress) -> None:
            nonlocal due
            with bar.get_lock():
                if progress.note:
                    bar.clear()
                    tell(progress.note)
                if not hidden:
                    is_new_stage = not bar.desc.startswith(progress.stage)
                    bar.set_description_str(str(progress), refresh=is_new_stage)
                    bar.update(max(progress.fraction - bar.n, 0))
                elif progress.stage == COMPILING:
                    if not told.is_set():
                        told.set()
                        tell(f"{COMPILING}.")
                elif time.monotonic() >= due:
                    due = time.monotonic() + _LOG_SECONDS
                    tell(f"{progress.fraction:.0%}: {progress}.")

        yield watch
