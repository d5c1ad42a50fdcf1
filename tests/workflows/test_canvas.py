"""The real canvas, under Xvfb. Run as a script, this file is the visit itself."""

import io
import os
import shutil
import sys
from pathlib import Path

import pytest

from orangecontrib.kiedra.resources import examples

WIDGETS = [
    "Study Data",
    "Weighted SVM",
    "Wrapper Cost Function",
    "Benchmark Function",
    "BMDA",
    "UMDA",
    "EBNA",
    "PBIL",
    "cGA",
    "Continuous EDA",
    "Kiedra",
    "Relevance Rank",
    "Dependency Map",
    "Genome Plot",
    "Black Box Tester",
]


@pytest.mark.skipif(not shutil.which("xvfb-run"), reason="needs xvfb-run")
def test_a_visit_to_the_real_canvas():
    from tests.planted import CHECKOUT, python

    screen = {**os.environ, "QT_QPA_PLATFORM": "xcb", "PYTHONPATH": str(CHECKOUT)}
    done = python(__file__, before=["xvfb-run", "-a"], env=screen)
    assert done.returncode == 0, done.stdout + done.stderr
    assert "The visit is complete." in done.stdout


def visit(window):
    check_category(window)
    check_swap_and_reopen(window)
    print("The visit is complete.")


def check_category(window):
    from importlib.metadata import distribution

    from orangecanvas import config
    from orangecanvas.application.examples import workflows
    from orangecanvas.help.manager import get_help_provider_for_distribution
    from orangecanvas.resources import icon_loader

    ours = window.widget_registry.widgets("Kiedra")
    assert [widget.name for widget in ours] == WIDGETS
    pages = get_help_provider_for_distribution(distribution("orange3-kiedra"))
    for widget in ours:
        assert icon_loader.from_description(widget).find(widget.icon), widget.name
        page = Path(pages.search(widget).toLocalFile())
        assert f"<h1>{widget.name}</h1>" in page.read_text(encoding="utf-8")
    listed = {Path(example.abspath()).name for example in workflows(config.default)}
    assert listed >= {path.name for path in examples().values()}


def check_swap_and_reopen(window):
    from orangecanvas.scheme.readwrite import PickleFallback

    from orangecontrib.kiedra.cli.headless import settle

    def nodes(workflow):
        return {node.title: node for node in workflow.nodes}

    def findings(workflow):
        settle(workflow)
        assert not [m.contents for n in workflow.nodes for m in n.state_messages() if m.contents]
        return workflow.widget_for_node(nodes(workflow)["Kiedra"]).study.findings

    workflow = window.current_document().scheme()
    assert findings(workflow).method == "Kiedra"

    node = nodes(workflow)
    workflow.remove_node(node["BMDA"])
    umda = workflow.new_node(next(w for w in window.widget_registry.widgets() if w.name == "UMDA"))
    for source, sink in (node["Wrapper Cost Function"], umda), (umda, node["Kiedra"]):
        (output, input_, _), *_ = workflow.propose_links(source, sink)
        workflow.new_link(source, output, sink, input_)
    swapped = findings(workflow)
    assert swapped.method == "wKiera"

    saved = io.BytesIO()
    workflow.sync_node_properties()
    workflow.save_to(saved, pickle_fallback=PickleFallback.NONE)
    saved.seek(0)
    window.set_scheme(window.new_scheme_from_contents_and_path(saved, ""))
    assert window.current_document().scheme() is not workflow
    assert findings(window.current_document().scheme()) == swapped


if __name__ == "__main__":
    from scripts.live_canvas import drive

    sys.exit(drive(examples()["kiedra"], visit))
