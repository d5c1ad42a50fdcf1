"""The real canvas under a real mouse. Run as a script, this file is the visit itself."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

EMPTY = '<scheme version="2.0" title="" description=""><nodes/><links/></scheme>'
PLACES = {
    "Study Data": (70, 90),
    "Weighted SVM": (70, 230),
    "Wrapper Cost Function": (230, 160),
    "BMDA": (390, 90),
    "Kiedra": (550, 160),
    "Relevance Rank": (710, 90),
    "Dependency Map": (710, 230),
    "UMDA": (390, 230),
}
DIAGRAM = {
    ("Study Data", "Wrapper Cost Function"): ("Data", "Data"),
    ("Weighted SVM", "Wrapper Cost Function"): ("Learner", "Learner"),
    ("Wrapper Cost Function", "BMDA"): ("Cost Function", "Cost Function"),
    ("BMDA", "Kiedra"): ("Optimizer", "Optimizer"),
    ("Kiedra", "Relevance Rank"): ("Findings", "Findings"),
    ("Kiedra", "Dependency Map"): ("Findings", "Findings"),
}
IMAGES = {"svg": b"<?xml", "png": b"\x89PNG", "pdf": b"%PDF"}


@pytest.mark.skipif(
    not all(map(shutil.which, ("xvfb-run", "xdotool", "openbox"))),
    reason="needs xvfb-run, xdotool and openbox",
)
def test_the_papers_diagram_by_hand(tmp_path):
    from tests.planted import CHECKOUT, python

    environment = {**os.environ, "QT_QPA_PLATFORM": "xcb", "PYTHONPATH": str(CHECKOUT)}
    screen = ["xvfb-run", "-a", "-s", "-screen 0 1400x900x24 -dpi 96"]
    done = python(__file__, tmp_path, before=screen, env=environment)
    assert done.returncode == 0, done.stdout + done.stderr
    assert "The visit is complete." in done.stdout


def label_of(button):
    return (button.text() or button.toolTip()).replace("&", "").title()


class Visit:
    def __init__(self, window, folder):
        self.window, self.folder = window, folder
        self.document = window.current_document()
        self.workflow = self.document.scheme()
        self.document.view().setSceneRect(0, 0, 900, 600)  # or it scrolls with each new widget

    def node(self, title):
        return next(node for node in self.workflow.nodes if node.title == title)

    def widget(self, title):
        return self.workflow.widget_for_node(self.node(title))

    def links(self):
        return {
            (link.source_node.title, link.sink_node.title): (
                link.source_channel.name,
                link.sink_channel.name,
            )
            for link in self.workflow.links
        }

    def settle(self):
        from orangecontrib.kiedra.cli.headless import settle

        settle(self.workflow)

    def on_screen(self, point):
        view = self.document.view()
        return view.viewport().mapToGlobal(view.mapFromScene(point))

    def place(self, title, x, y):
        """Take a widget from the toolbox."""
        grid = self.toolbox.widget(self.category)
        button = next(
            b for b in grid.findChildren(QToolButton) if b.defaultAction().text() == title
        )
        self.toolbox.findChild(QScrollArea).ensureWidgetVisible(button)
        mouse.focus(self.window)
        mouse.click(mouse.centre(button))
        mouse.wait_for(lambda: title in [node.title for node in self.workflow.nodes])
        self.node(title).position = x, y

    def connect(self, source, sink):
        """Drag from one widget's right ear to the other widget."""
        scene = self.document.scene()
        item, other = (scene.item_for_node(self.node(each)) for each in (source, sink))
        mouse.focus(self.window)
        ear = item.outputAnchorItem
        start = ear.mapToScene(ear.anchorPath().pointAtPercent(0.5))
        mouse.drag(self.on_screen(start), self.on_screen(other.scenePos()))

    def press(self, button, typed=None):
        """Click a button. In a dialog or menu that it opens, type `typed`, or else press Escape."""

        def answer(dialog):
            if dialog.isModal():
                mouse.focus(dialog)
            if typed is None:
                mouse.send("key", "Escape")
                return
            if (suffix := Path(typed).suffix[1:]) in IMAGES:
                dialog.selectNameFilter(next(f for f in dialog.nameFilters() if suffix in f))
            mouse.type_in(str(typed))

        mouse.focus(button)
        with live_canvas.answering(answer):
            mouse.click(button.mapToGlobal(QPoint(8, button.height() // 2)))
            self.settle()
            # On a busy machine, a menu may be open before the canvas's timer has met it.
            app = QApplication.instance()
            mouse.wait_for(lambda: not (app.activePopupWidget() or app.activeModalWidget()))

    def button(self, title, text):
        buttons = self.widget(title).findChildren(QAbstractButton)
        return next(each for each in buttons if text in label_of(each))

    def build(self):
        from orangecontrib.kiedra.data.simulation import Effect, simulate

        study = simulate([Effect(2), Effect(1)], rows=400, features=12).frame
        study.to_csv(self.folder / "study.csv", index=False)
        self.toolbox = self.window.widgets_tool_box
        for index in range(self.toolbox.count()):
            action = self.toolbox.tabAction(index)
            action.setChecked(action.text() == "Kiedra")
            if action.isChecked():
                self.category = index
        for title, place in PLACES.items():
            self.place(title, *place)
        self.press(self.button("Study Data", "Open"), self.folder / "study.csv")
        self.widget("Study Data").hide()
        for source, sink in DIAGRAM:
            self.connect(source, sink)
        assert self.links() == DIAGRAM
        self.connect("Study Data", "Wrapper Cost Function")
        assert len(self.workflow.links) == len(DIAGRAM)
        self.settle()
        assert self.widget("Kiedra").study.findings.method == "Kiedra"

    def swap(self):
        self.connect("Wrapper Cost Function", "UMDA")
        self.connect("UMDA", "Kiedra")
        into = {ends: kind for ends, kind in self.links().items() if ends[1] == "Kiedra"}
        assert into == {("UMDA", "Kiedra"): ("Optimizer", "Optimizer")}
        self.settle()
        assert self.widget("Kiedra").study.findings.method == "wKiera"

    def save_images(self):
        self.widget("Dependency Map").listing.setCurrentRow(0)
        for title, text in (
            ("Relevance Rank", "Save Image"),
            ("Dependency Map", "Save Image"),
            ("Dependency Map", "Save Grid"),
        ):
            for suffix, magic in IMAGES.items():
                path = self.folder / f"{title} {text}.{suffix}"
                self.press(self.button(title, text), path)
                assert path.read_bytes().startswith(magic)
            self.widget(title).hide()

    def press_everything(self):
        """Every button of every widget, with the other widgets added for it."""
        others = [each.name for each in self.window.widget_registry.widgets("Kiedra")]
        for number, title in enumerate(each for each in others if each not in PLACES):
            self.place(title, 70 + 140 * number, 400)
        for title in "EBNA", "PBIL", "cGA", "Continuous EDA":
            self.connect("Benchmark Function", title)
        self.connect("cGA", "Black Box Tester")
        self.settle()
        # From the last widget back, since a changed setting starts the study anew.
        for node in reversed(self.workflow.nodes):
            widget = self.widget(node.title)
            mouse.focus(widget)
            for button in widget.findChildren(QAbstractButton):
                if button.isVisible() and button.isEnabled():
                    print(node.title, label_of(button))  # to show what a failure came from
                    self.press(button)
            widget.grab().save(str(self.folder / f"{node.title}.png"))
            widget.hide()
            assert not [str(message) for message in widget.Error.active], node.title


def visit(window):
    visit = Visit(window, Path(sys.argv[1]))
    visit.build()
    visit.swap()
    visit.save_images()
    visit.press_everything()
    window.grab().save(str(visit.folder / "canvas.png"))
    print("The visit is complete.")


if __name__ == "__main__":
    from AnyQt.QtCore import QPoint
    from AnyQt.QtWidgets import QAbstractButton, QApplication, QScrollArea, QToolButton

    from scripts import live_canvas, mouse

    (empty := Path(sys.argv[1], "empty.ows")).write_text(EMPTY)
    with subprocess.Popen(["openbox"]) as manager:
        try:
            sys.exit(live_canvas.drive(empty, visit))
        finally:
            manager.terminate()
