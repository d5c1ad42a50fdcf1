"""The product as users meet it: start-up, each interface, and how the canvas responds."""

import gc
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import pandas as pd
import psutil

from benchmarks.common import FIRST_SEED, epistasis, header, public_table, row, seconds
from orangecontrib.kiedra import Kiedra
from orangecontrib.kiedra.data.roles import assign_roles, split_roles
from orangecontrib.kiedra.data.simulation import Effect, simulate

KIEDRA = (sys.executable, "-m", "orangecontrib.kiedra.cli")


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
    with tempfile.TemporaryDirectory() as cache:
        for use in ("First", "Second"):
            taken = command_seconds(_studies()["5-way among 100 SNPs"], NUMBA_CACHE_DIR=cache)
            row(f"{use} kiedra run after installing, 5-way among 100 SNPs", f"{taken:.1f}")


class _Canvas:
    """Kiedra with its two views, shown offscreen, and the longest pause of the GUI thread."""

    def __init__(self) -> None:
        os.environ["QT_QPA_PLATFORM"] = "offscreen"
        from AnyQt.QtCore import qInstallMessageHandler
        from AnyQt.QtWidgets import QApplication

        from orangecontrib.kiedra.widgets.owdependencymap import OWDependencyMap
        from orangecontrib.kiedra.widgets.owkiedra import OWKiedra
        from orangecontrib.kiedra.widgets.owrelevancerank import OWRelevanceRank

        qInstallMessageHandler(lambda *_: None)  # the offscreen platform warns at each layout
        self.application = QApplication.instance() or QApplication([])
        self.kiedra, self.views = OWKiedra(), [OWRelevanceRank(), OWDependencyMap()]
        for widget in (self.kiedra, *self.views):
            widget.show()
        self.application.processEvents()
        self.pause = 0.0

    def step(self, action=None) -> None:
        self.pause = max(self.pause, seconds(action or self.application.processEvents))
        self.pause = max(self.pause, seconds(lambda: time.sleep(0.002)))

    def wait(self) -> None:
        while any(getattr(widget, "task", None) for widget in (self.kiedra, *self.views)):
            self.step()

    def begin(self, table) -> None:
        self.kiedra.set_data(table)
        self.step(self.kiedra.handleNewSignals)

    def show_findings(self) -> None:
        for widget in self.views:
            self.step(lambda w=widget: (w.set_findings(self.kiedra.study), w.handleNewSignals()))
        self.wait()
        while any(w.views[w.view].busy for w in self.views):
            self.step()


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
        stops = []
        for share in (0.2, 0.5, 0.8):
            canvas.begin(table)
            until = time.perf_counter() + share * on_canvas
            while time.perf_counter() < until:
                canvas.step()
            stops.append(seconds(lambda: (canvas.kiedra.stop(), canvas.wait())))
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


PARTS = [start, interfaces, memory]
