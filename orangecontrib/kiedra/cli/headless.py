"""A workflow run by the canvas's own signal manager, with no window."""

import math
import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from AnyQt.QtCore import QSettings, Qt
from AnyQt.QtTest import QTest
from AnyQt.QtWidgets import QApplication
from Orange.canvas.config import Config
from Orange.widgets.data.owfile import OWFile
from orangecanvas import config
from orangecanvas.registry import WidgetRegistry
from orangecanvas.scheme import SchemeNode, readwrite
from orangewidget.settings import set_widget_settings_dir_components
from orangewidget.workflow.widgetsscheme import WidgetsScheme

from orangecontrib.kiedra.cli.printing import tell
from orangecontrib.kiedra.cli.untrusted import allow_column_types, forbid_code

Outputs = dict[tuple[SchemeNode, str], Any]
POLL_MS = 50
# A widget may start its work from a timer, so one quiet moment is not yet the end.
QUIET_POLLS = 5


@contextmanager
def session() -> Iterator[WidgetRegistry]:
    """Qt and the installed widgets, apart from the defaults that the user's canvas remembers."""
    os.environ["QT_QPA_PLATFORM"] = "offscreen"
    with tempfile.TemporaryDirectory(prefix="kiedra-") as profile:
        os.environ.setdefault("XDG_RUNTIME_DIR", profile)
        QApplication.setAttribute(Qt.AA_ShareOpenGLContexts)
        application = QApplication(["kiedra"])
        orange = Config()
        config.set_default(orange)
        config.init()
        set_widget_settings_dir_components(profile, "")
        QSettings.setPath(QSettings.IniFormat, QSettings.UserScope, profile)
        registry = WidgetRegistry()
        orange.widget_discovery(registry).run(orange.widgets_entry_points())
        yield registry
        application.processEvents()


@contextmanager
def opened(path: Path, registry: WidgetRegistry, allow_code: bool) -> Iterator[WidgetsScheme]:
    """A workflow, paused. Pickled settings may hold only types that are known to be safe."""
    workflow = Config.workflow_constructor()
    workflow.set_runtime_env("basedir", str(path.parent))
    workflow.signal_manager.pause()
    try:
        allow_column_types()
        _load(workflow, path, registry)
        if not allow_code:
            forbid_code(workflow)
        OWFile.SIZE_LIMIT = math.inf  # or it would wait for somebody to press Reload
        yield workflow
    finally:
        workflow.clear()


def _load(workflow: WidgetsScheme, path: Path, registry: WidgetRegistry) -> None:
    pickled = []

    def on_error(error: Exception) -> None:
        if not isinstance(error, readwrite.UnsafeUnpicklingError):
            raise error
        pickled.append(error.node)

    try:
        with path.open("rb") as stream:
            workflow.load_from(
                stream,
                registry=registry,
                error_handler=on_error,
                warning_handler=lambda _: None,
                pickle_fallback=readwrite.PickleFallback.RESTRICTED,
            )
    except readwrite.UnknownWidgetDefinition as error:
        raise ValueError(
            f"{path.name} uses the widget {error.args[0]}; install the add-on that has it."
        ) from error
    except Exception as error:
        raise ValueError(
            f"{path.name} is not a readable workflow; give an .ows file that the canvas saved."
        ) from error
    for node in pickled:
        if workflow.find_links(source_node=node):
            raise ValueError(
                f"The settings of {node.title} are pickled, and loading them could run any code; "
                "if you trust the workflow, open it with kiedra canvas."
            )
        tell(f"{node.title} runs with its defaults, because its settings are pickled.")


def run(workflow: WidgetsScheme) -> Outputs:
    """Run to the end, and return what each widget last sent, on a wire or not."""
    manager, outputs = workflow.signal_manager, {}
    send = manager.send

    def record(widget: Any, channel: str, value: Any, *args: Any, **kwargs: Any) -> None:
        outputs[widget, channel] = value
        send(widget, channel, value, *args, **kwargs)

    manager.send = record
    nodes = {workflow.widget_for_node(node): node for node in workflow.nodes}
    manager.resume()
    settle(workflow)
    return {(nodes[widget], channel): value for (widget, channel), value in outputs.items()}


def settle(workflow: WidgetsScheme) -> None:
    """Wait until no widget works and no signal is on its way."""
    manager, quiet = workflow.signal_manager, 0
    while quiet < QUIET_POLLS:
        QTest.qWait(POLL_MS)
        busy = manager.has_pending() or manager.active_nodes() or manager.invalidated_nodes()
        quiet = 0 if busy else quiet + 1
