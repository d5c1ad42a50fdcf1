"""Remake doc/images from the example workflows, on the real canvas.

xvfb-run -a -s "-screen 0 1400x900x24" python -m scripts.screenshots [EXAMPLE]
"""

import subprocess
import sys
from functools import partial
from typing import Any

from PIL import Image

from orangecontrib.kiedra.resources import DOC, examples
from scripts.live_canvas import drive

# Each widget is shown where it has the most to show.
SHOTS = {
    "kiedra": [
        "canvas",
        "Study Data",
        "Weighted SVM",
        "Wrapper Cost Function",
        "Kiedra",
        "Relevance Rank",
    ],
    "five-way": ["Dependency Map"],
    "optimizers-on-a-function": [
        "Benchmark Function",
        "Black Box Tester",
        "BMDA",
        "UMDA",
        "EBNA",
        "PBIL",
        "cGA",
        "Continuous EDA",
    ],
}


def shoot(names: list[str], window: Any) -> None:
    from AnyQt.QtTest import QTest

    from orangecontrib.kiedra.cli.headless import settle
    from orangecontrib.kiedra.widgets.optimizer import OptimizerWidget

    workflow = window.current_document().scheme()
    widgets = {node.title: workflow.widget_for_node(node) for node in workflow.nodes}
    toolbox = window.widgets_tool_box
    for index in range(toolbox.count()):
        toolbox.tabAction(index).setChecked(toolbox.tabAction(index).text() == "Kiedra")
    window.dock_help_action.trigger()  # hides the help pane, which would cover half the category
    for name in names:
        widget = window if name == "canvas" else widgets[name]
        widget.show()
        if isinstance(widget, OptimizerWidget):
            widget.run_button.click()
            settle(workflow)
        if name == "Dependency Map":
            widget.listing.setCurrentRow(0)
        QTest.qWait(4000)
        path = DOC / "images" / f"{name.lower().replace(' ', '-')}.png"
        widget.grab().save(str(path))
        Image.open(path).convert("RGB").quantize(dither=Image.Dither.NONE).save(path, optimize=True)
        print(path.name)


if __name__ == "__main__":
    if sys.argv[1:]:
        sys.exit(drive(examples()[sys.argv[1]], partial(shoot, SHOTS[sys.argv[1]])))
    for example in SHOTS:
        subprocess.run([sys.executable, "-m", "scripts.screenshots", example], check=True)
