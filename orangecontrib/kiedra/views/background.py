"""The one thread that draws. Matplotlib is slow to load and to draw, and not safe in two."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor

from AnyQt.QtCore import QEventLoop, Qt
from AnyQt.QtWidgets import QApplication
from orangewidget.utils.concurrent import FutureWatcher

drawing_thread = ThreadPoolExecutor(1, thread_name_prefix="kiedra-picture")


def awaited[T](work: Callable[[], T]) -> T:
    """The result of `work`, from that thread, while windows repaint and other tasks report.

    Orange's Save Image and Report need their result before they return. Clicks and keys are kept
    until then, so that none can start a second report or delete the widget that is waiting.
    """
    future, loop = drawing_thread.submit(work), QEventLoop()
    watcher = FutureWatcher(future)
    watcher.done.connect(loop.quit)
    QApplication.setOverrideCursor(Qt.WaitCursor)
    loop.exec(QEventLoop.ExcludeUserInputEvents)
    QApplication.restoreOverrideCursor()
    return future.result()
