"""The product as users meet it: start-up, each interface, and how the canvas responds."""

import gc
import os
import shutil
import subprocess
import sys
import tempfile
import time
from collections import defaultdict
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from unittest.mock import patch

import numpy as np
import pandas as pd
import psutil

from benchmarks.common import FIRST_SEED, epistasis, header, public_table, row, seconds
from orangecontrib.kiedra import Kiedra
from orangecontrib.kiedra.data.bed import bed_at
from orangecontrib.kiedra.data.roles import assign_roles, split_roles
from orangecontrib.kiedra.data.simulation import Effect, simulate
from orangecontrib.kiedra.resources import PACKAGE

KIEDRA = (sys.executable, "-m", "orangecontrib.kiedra.cli")
_PEOPLE = 1000
# Findings list every feature only up to 200,000, so the second genome gives the longest tables.
_GENOMES = 500_000, 199_000
_FIRST_STUDY = """
import time; start = time.perf_counter()
from benchmarks.interfaces import _Canvas
from Orange.data import Table
canvas = _Canvas()
canvas.begin(Table("heart_disease"))
canvas.wait()
canvas.show_findings()
print(f"{time.perf_counter() - start:.1f} {canvas.pause:.2f}")
"""


def _process_seconds(*command: str | Path, repeats: int = 1, **variables: str) -> float:
    options = {"check": True, "capture_output": True, "env": os.environ | variables}
    return seconds(lambda: subprocess.run(command, **options), repeats)


def command_seconds(frame: pd.DataFrame, **variables: str) -> float:
    """The time of `kiedra run`, from a CSV file to findings."""
    with tempfile.TemporaryDirectory() as folder:
        frame.to_csv(path := Path(folder, "study.csv"), index=False)
        return _process_seconds(*KIEDRA, "run", path, "--json", **variables)


def _studies() -> dict[str, pd.DataFrame]:
    tables = {
        "hepatitis": public_table("hepatitis"),
        "5-way among 100 SNPs": epistasis("fivewayNoLow", 0, 95)[:2],
    }
    frames = {name: X.assign(**{"class": y}) for name, (X, y) in tables.items()}
    wide = simulate([Effect(2)], 500, 5000, random_state=FIRST_SEED).frame
    for outcome in "measurement", "survival":
        effects = [Effect(1, 0.5), Effect(2, 0.7)]
        study = simulate(effects, 1000, 50, outcome=outcome, random_state=FIRST_SEED)
        frames[f"1,000 x 50 SNPs, {outcome}"] = study.frame
    return frames | {"500 x 5,000 SNPs": wide}


def start() -> None:
    """Starting"""
    header("What", "Seconds")
    row("kiedra --help", f"{_process_seconds(*KIEDRA, '--help', repeats=3):.2f}")
    code = (
        "import importlib, pkgutil, time, Orange.widgets.data.owfile, pyqtgraph\n"
        "import Orange.widgets.evaluate.owtestandscore\n"
        "start = time.perf_counter(); import orangecontrib.kiedra.widgets as ours\n"
        "for each in pkgutil.iter_modules(ours.__path__, ours.__name__ + '.'):\n"
        "    importlib.import_module(each.name)\n"
        "print(time.perf_counter() - start)"
    )
    added = float(subprocess.check_output([sys.executable, "-c", code]))
    row("Loading our widgets, after Orange's own", f"{added:.2f}")
    header("The first study on the canvas", "Seconds", "Longest GUI pause")
    for name, skipped in ("As installed", "__pycache__"), ("Nothing precompiled", "*.nb[ci]"):
        with tempfile.TemporaryDirectory() as folder:
            copy = partial(shutil.copytree, ignore=shutil.ignore_patterns(skipped, "results"))
            copy(PACKAGE, Path(folder, "orangecontrib", "kiedra"))
            copy(Path(__file__).parent, Path(folder, "benchmarks"))
            printed = subprocess.check_output([sys.executable, "-c", _FIRST_STUDY], cwd=folder)
        row(name, *printed.decode().split())


class _Canvas:
    """Kiedra with its three views, shown offscreen, and the longest pause of the GUI thread."""

    def __init__(self) -> None:
        os.environ["QT_QPA_PLATFORM"] = "offscreen"
        from AnyQt.QtCore import Qt, QTimer, qInstallMessageHandler
        from AnyQt.QtWidgets import QApplication

        from orangecontrib.kiedra.widgets.owdependencymap import OWDependencyMap
        from orangecontrib.kiedra.widgets.owgenomeplot import OWGenomePlot
        from orangecontrib.kiedra.widgets.owkiedra import OWKiedra
        from orangecontrib.kiedra.widgets.owrelevancerank import OWRelevanceRank

        qInstallMessageHandler(lambda *_: None)  # the offscreen platform warns at each layout
        self._cache = tempfile.TemporaryDirectory()
        os.environ["XDG_CACHE_HOME"] = self._cache.name
        self.application = QApplication.instance() or QApplication([])
        self.kiedra = OWKiedra()
        self.views = [OWRelevanceRank(), OWDependencyMap(), OWGenomePlot()]
        self.widgets = [self.kiedra, *self.views]
        for widget in self.widgets:
            widget.show()
        self.application.processEvents()
        self.pause, self._last_beat = 0.0, time.perf_counter()
        # A timer also beats inside a dialog's own loop, and waits for a thread that holds the GIL.
        self._heart = QTimer(interval=2, timerType=Qt.PreciseTimer, timeout=self._beat)
        self._heart.start()

    def _beat(self) -> None:
        now = time.perf_counter()
        self.pause, self._last_beat = max(self.pause, now - self._last_beat), now

    def step(self, action: Callable[[], object] = lambda: None) -> None:
        """Act, and run a real event loop: `processEvents` never frees what Qt deletes later."""
        from AnyQt.QtCore import QEventLoop, QTimer

        self._last_beat, loop = time.perf_counter(), QEventLoop()
        action()
        QTimer.singleShot(5, loop.quit)
        loop.exec()
        self._beat()

    def wait(self) -> None:
        while any(getattr(widget, "task", None) for widget in self.widgets):
            self.step()

    def wait_for_pictures(self) -> None:
        from orangecontrib.kiedra.views.picture_view import PictureView

        self.wait()
        views = [view for widget in self.widgets for view in widget.findChildren(PictureView)]
        while any(view.busy for view in views):
            self.step()

    def begin(self, table, afresh: bool = True) -> None:
        if afresh:
            shutil.rmtree(Path(self._cache.name, "Orange"), ignore_errors=True)
        self.kiedra.set_data(table)
        self.step(self.kiedra.handleNewSignals)

    def show_findings(self) -> None:
        for widget in self.views:
            self.step(partial(self.pass_findings, widget))
        self.wait_for_pictures()

    def pass_findings(self, widget) -> None:
        widget.set_findings(self.kiedra.study)
        widget.handleNewSignals()

    def stop_seconds(self, table, after: float) -> float:
        """How long Stop takes when a study has run for so many seconds."""
        self.begin(table)
        until = time.perf_counter() + after
        while time.perf_counter() < until:
            self.step()
        return seconds(lambda: (self.kiedra.stop(), self.wait()))


def interfaces() -> None:
    """The same study through each interface, in seconds"""
    from orangecontrib.kiedra.bridge.tables import to_table

    header("Table", "Python", "Command line", "Canvas", "Longest GUI pause", "Stop takes")
    canvas, studies = _Canvas(), _studies()
    for frame in studies.values():  # loads the compiled code
        Kiedra(runs=1).fit(*split_roles(frame))
    for name, frame in studies.items():
        roles = assign_roles(frame)
        X, y = roles.features(frame), roles.outcome(frame)
        table = to_table(frame, roles.target, time=roles.time)
        python, canvas.pause = seconds(lambda X=X, y=y: Kiedra().fit(X, y)), 0.0
        on_canvas = seconds(lambda table=table: (canvas.begin(table), canvas.wait()))
        canvas.show_findings()
        stops = [canvas.stop_seconds(table, share * on_canvas) for share in (0.2, 0.5, 0.8)]
        times = (python, command_seconds(frame), on_canvas, canvas.pause, max(stops))
        row(name, *(f"{taken:.2f}" for taken in times))


def memory() -> None:
    """Fifty studies in a row on the canvas"""
    from orangecontrib.kiedra.bridge.tables import to_table

    canvas, table = _Canvas(), to_table(_studies()["hepatitis"], "class")
    header("Studies", "Memory (MB)")
    for number in range(1, 61):
        canvas.begin(table)
        canvas.wait()
        canvas.show_findings()
        if number in (10, 35, 60):
            gc.collect()
            row(number, f"{psutil.Process().memory_info().rss / 2**20:.0f}")


def _genome_files(snps: int, folder: Path) -> tuple[Path, Path]:
    """A .bed, and a sheet with classes whose causes are plain enough to give loci."""
    from benchmarks.biobank import simulated  # which imports this module

    stem, causes = simulated(_PEOPLE, snps)
    bed, rng = bed_at(stem.with_suffix(".bed")), np.random.default_rng(FIRST_SEED)
    copies = bed.values(np.arange(_PEOPLE), bed.sites.names.get_indexer(causes))
    risk = np.nansum(copies, axis=1) + rng.normal(size=_PEOPLE)
    people = pd.read_csv(stem.with_suffix(".pheno"), sep="\t")
    sheet = folder / "classes.pheno"
    people.assign(status=1 + (risk > np.median(risk))).to_csv(sheet, sep="\t", index=False)
    # A copy, since the file that was just read would open from memory.
    for suffix in ".bed", ".bim", ".fam":
        shutil.copy(stem.with_suffix(suffix), folder)
    return folder / bed.path.name, sheet


def _save_image(widget, path: Path) -> None:
    from AnyQt.QtCore import QSettings
    from AnyQt.QtWidgets import QFileDialog
    from orangewidget.utils.filedialogs import format_filter

    QSettings.setDefaultFormat(QSettings.IniFormat)  # Orange remembers the folder there
    QSettings.setPath(QSettings.IniFormat, QSettings.UserScope, str(path.parent))
    writer = next(each for each in widget.graph_writers if path.suffix in each.EXTENSIONS)
    with patch.object(
        QFileDialog, "getSaveFileName", return_value=(str(path), format_filter(writer))
    ):
        widget.save_graph()


def _view_actions(canvas: _Canvas, folder: Path) -> Iterator[tuple[str, Callable[[], object]]]:
    """What a user does with a finished study. A name can stand for several actions."""
    from orangecontrib.kiedra.views.feature_rows import COLUMNS

    rank, dependencies, plot = canvas.views
    for widget in canvas.views:
        yield f"{widget.name}: show", partial(canvas.pass_findings, widget)
    for column in COLUMNS:
        yield "Relevance Rank: sort", partial(rank.table.sort_by, column)
    yield "Relevance Rank: select", partial(rank.table.selectRow, 20)
    yield "Relevance Rank: select", partial(rank.controls.best.setValue, 500)
    yield "Dependency Map: select", partial(dependencies.listing.setCurrentRow, 0)
    yield "Genome Plot: select", plot.listing.selectAll
    for widget in canvas.widgets:
        for tab in range(widget.tabs.count()):
            yield f"{widget.name}: other tabs", partial(widget.tabs.setCurrentIndex, tab)
            for suffix in ".svg", ".png", ".pdf":
                image = folder / f"image{suffix}"
                yield f"{widget.name}: Save Image", partial(_save_image, widget, image)
        yield f"{widget.name}: Report", widget.create_report_html
    # Last, since a variable for each SNP slows every later garbage collection.
    yield "Relevance Rank: select all", rank.table.selectAll
    yield "Relevance Rank: copy all", rank.table.copy


def _genome_tables(canvas: _Canvas, snps: int, folder: Path) -> None:
    from orangecontrib.kiedra.widgets.owstudydata import OWStudyData

    pauses: dict[str, float] = defaultdict(float)
    waits: dict[str, float] = defaultdict(float)

    def act(name: str, action: Callable[[], object]) -> None:
        canvas.pause = 0.0
        taken = seconds(lambda: (canvas.step(action), canvas.wait_for_pictures()))
        pauses[name], waits[name] = max(pauses[name], canvas.pause), max(waits[name], taken)

    (bed, sheet), source = _genome_files(snps, folder), OWStudyData()
    source.show()
    canvas.widgets.append(source)
    act("Study Data: load", lambda: (source.open_sheet("pheno", sheet), source.open_file(bed)))
    act("Study Data: select all", source.view.selectAll)
    act("Study Data: find", partial(source.columns.search, "rs12"))
    act("Study Data: Report", source.create_report_html)
    canvas.widgets.remove(source)
    table, canvas.kiedra.max_order = source.loaded.tables[0], 1
    act("Kiedra: study", partial(canvas.begin, table))
    act("Kiedra: the same study, reopened", partial(canvas.begin, table, afresh=False))
    act("A full garbage collection, which any action may meet", gc.collect)
    for name, action in _view_actions(canvas, folder):
        act(name, action)
    header(f"{snps:,} SNPs", "Longest GUI pause", "Until done")
    for name, pause in pauses.items():
        row(name, f"{pause:.2f}", f"{waits[name]:.2f}")

    header("Max order", "Stop is pressed after", "Stop takes", "Runs kept")
    for order, shares in (1, (0.1, 0.3, 0.5, 0.7, 0.9)), (5, (1, 2)):
        canvas.kiedra.max_order = order
        for after in (share * waits["Kiedra: study"] for share in shares):
            taken, study = canvas.stop_seconds(table, after), canvas.kiedra.study
            row(order, f"{after:.1f}", f"{taken:.2f}", len(study.findings.runs) if study else 0)
    source.close()


def genome() -> None:
    """Whole genomes of 1,000 people on the canvas, in seconds"""
    Kiedra(runs=1).fit(*split_roles(simulate([Effect(2)]).frame))  # loads the compiled code
    for snps in _GENOMES:
        canvas = _Canvas()
        with tempfile.TemporaryDirectory() as folder:
            _genome_tables(canvas, snps, Path(folder))
        for widget in canvas.widgets:
            widget.close()


PARTS = [start, interfaces, memory, genome]
