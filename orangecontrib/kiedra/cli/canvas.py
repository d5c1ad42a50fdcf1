"""`kiedra canvas`: Orange's own canvas, straight at a workflow."""

import os
import sys
from argparse import Namespace
from pathlib import Path

from Orange.canvas.__main__ import OMain

from orangecontrib.kiedra.cli.options import find_workflow
from orangecontrib.kiedra.resources import examples

SCREEN_VARIABLES = ("DISPLAY", "WAYLAND_DISPLAY", "QT_QPA_PLATFORM")


class Canvas(OMain):
    def open(self, workflow: Path) -> None:
        self.run(["kiedra", "--no-splash", "--no-welcome", str(workflow)])

    def open_files(self, paths: list[str]) -> None:
        if Path(paths[0]) in examples().values():
            # As from the Help menu: saving then asks for a name, and leaves the example as it is.
            self.window.open_example_scheme(paths[0])
        else:
            super().open_files(paths)


def main(options: Namespace) -> int:
    workflow = find_workflow(options.workflow)
    if sys.platform == "linux" and not any(map(os.environ.get, SCREEN_VARIABLES)):
        raise ValueError("There is no screen for the canvas; use kiedra workflow or kiedra run.")
    Canvas().open(workflow)
    return 0
