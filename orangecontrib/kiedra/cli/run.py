"""`kiedra run`: from a file to findings, without Orange or Qt."""

import signal
import sys
import tempfile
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
from orangecontrib.kiedra.data.limits import SNP_COLUMNS
from orangecontrib.kiedra.data.on_disk import feature_count
from orangecontrib.kiedra.data.reading import read_table
from orangecontrib.kiedra.data.roles import split_roles
from orangecontrib.kiedra.study.findings import Findings
from orangecontrib.kiedra.study.progress import COMPILING, Progress
from orangecontrib.kiedra.study.recipe import Recipe

CONNECT_SECONDS = 10


def main(options: Namespace) -> int:
    table = read_table(
        options.file,
        dict(options.read),
        pheno=options.pheno,
        covar=options.covar,
        target=options.target,
        snp_columns=SNP_COLUMNS,
    )
    X, y, groups = split_roles(
        table,
        options.target,
        options.group,
        options.ignore,
        time=options.time,
        outcome=options.outcome,
        keep=options.keep,
    )
    del table
    if options.out is not None:
        _check_folder(options.out, [*filter(None, (options.file, options.pheno, options.covar))])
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
    ).build(options.keep, options.outcome)

    with ExitStack() as stack:
        if options.scheduler is not None:
            stack.enter_context(_cluster(options.scheduler))
        interrupted = stack.enter_context(_interruption())
        watch = stack.enter_context(_progress_bar())
        findings = study.fit(X, y, groups, watch=watch, stop=interrupted.is_set).findings_

    try:
        print_findings(findings, options.json)
    finally:  # A closed pipe must not cost the files.
        if options.out is not None:
            _save(findings, study.associations_, options.out, interrupted.is_set())
    return INTERRUPTED if interrupted.is_set() else 0


def _save(
    findings: Findings, associations: pd.DataFrame | None, folder: Path, stopped: bool
) -> None:
    from orangecontrib.kiedra.views.export import holds_finished_study, save_results

    if stopped and holds_finished_study(folder):
        tell(f"Nothing was saved, to keep the finished study in {folder}.")
    else:
        names = ", ".join(path.name for path in save_results(findings, folder, associations))
        tell(f"Saved {names} in {folder}.")


def _check_folder(folder: Path, sources: list[Path]) -> None:
    from orangecontrib.kiedra.views.export import check_folder

    try:
        check_folder(folder, sources)
        folder.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=folder).close()
    except OSError as error:
        raise ValueError(
            f"Cannot save in {folder} ({error.strerror}); give --out a writable folder."
        ) from error


@contextmanager
def _cluster(address: str) -> Iterator[None]:
    try:
        from distributed import Client
    except ImportError as error:
        raise ValueError(
            "--scheduler needs Dask; install it with: pip install 'orange3-kiedra[dask]'"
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
    """A bar on a terminal; elsewhere, only one line if there is compiling to wait for."""
    layout = "{percentage:3.0f}% |{bar:30}| {elapsed} {desc}"
    hidden, told = not sys.stderr.isatty(), Event()
    with tqdm(total=1, bar_format=layout, leave=False, miniters=0, disable=hidden) as bar:

        def watch(progress: Progress) -> None:
            with bar.get_lock():
                if hidden and progress.stage == COMPILING and not told.is_set():
                    told.set()
                    tell(f"{COMPILING}.")
                if not hidden and progress.stage != bar.desc:
                    bar.set_description_str(progress.stage)
                bar.update(max(progress.fraction - bar.n, 0))

        yield watch
