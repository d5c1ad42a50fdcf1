"""The real canvas, driven by a function, in a throw-away profile that makes no look-ups (Linux)."""

import os
import sys
import tempfile
import traceback
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

PROFILE = """\
[startup]
check-updates=false
load-crashed-workflows=false
[notifications]
check-notifications=false
[reporting]
send-statistics=false
permission-requested=true
"""
_answers: list[Callable[[Any], None]] = []


@contextmanager
def answering(answer: Callable[[Any], None]) -> Iterator[None]:
    """Within this, a dialog is handed to `answer`; elsewhere it ends the program."""
    _answers.append(answer)
    try:
        yield
    finally:
        _answers.pop()


def fail(message: str) -> None:
    print(message, file=sys.__stderr__, flush=True)
    os._exit(1)


def drive(workflow: Path, action: Callable[[Any], None]) -> int:
    """Open a workflow, let it finish, and call `action` with the window. Returns an exit status."""
    status = 1
    with tempfile.TemporaryDirectory(prefix="kiedra-", ignore_cleanup_errors=True) as home:
        for kind in ("CONFIG", "DATA", "CACHE"):
            os.environ[f"XDG_{kind}_HOME"] = home
        Path(home, "biolab.si").mkdir()
        Path(home, "biolab.si", "Orange.ini").write_text(PROFILE)

        from AnyQt.QtCore import QSettings, QTimer

        from orangecontrib.kiedra.cli.canvas import Canvas
        from orangecontrib.kiedra.cli.headless import settle

        class Driven(Canvas):
            def setup_application(self) -> None:
                if QSettings().value("startup/check-updates", True, type=bool):
                    raise RuntimeError("The canvas did not take the throw-away profile.")
                super().setup_application()
                self.watch = QTimer(interval=200, timeout=self.meet_dialogs)
                self.watch.start()

            def open_files(self, paths: list[str]) -> None:
                self.window.setGeometry(0, 0, 1240, 690)
                super().open_files(paths)
                QTimer.singleShot(0, self.act)

            def meet_dialogs(self) -> None:
                dialog = (
                    self.application.activeModalWidget() or self.application.activePopupWidget()
                )
                if dialog and _answers:
                    _answers[-1](dialog)
                elif dialog:
                    fail(f"A dialog opened: {dialog.windowTitle() or dialog}")

            def act(self) -> None:
                nonlocal status
                sys.excepthook = lambda *error: fail("".join(traceback.format_exception(*error)))
                try:
                    settle(self.window.current_document().scheme())
                    action(self.window)
                    status = 0
                except Exception:
                    traceback.print_exc()
                self.application.exit()

        Driven().open(workflow)
    return status
