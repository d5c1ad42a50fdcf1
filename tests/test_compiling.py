import os
import shutil
import subprocess
import sys

from orangecontrib.kiedra import compiling, stopping

CALLEE = "from package.compiling import inner\n@inner\ndef callee():\n    return {}\n"
CALLER = """
from package.compiling import compiled
from package.wrapper.callee import callee
@compiled
def caller():
    return callee()
"""
USE = "from package.screen.caller import caller as c; print(c(), len(c.stats.cache_hits))"


def test_a_change_in_a_callee_reaches_a_cached_kernel(tmp_path):
    package = tmp_path / "package"
    for folder in "screen", "wrapper":
        (package / folder).mkdir(parents=True)
    for module in compiling, stopping:
        shutil.copy(module.__file__, package)
    (package / "screen" / "caller.py").write_text(CALLER)

    def result_and_cache_hits(value):
        (package / "wrapper" / "callee.py").write_text(CALLEE.format(value))
        command, environment = [sys.executable, "-B", "-c", USE], {**os.environ, "PYTHONPATH": "."}
        return subprocess.check_output(command, cwd=tmp_path, env=environment, text=True).split()

    assert [result_and_cache_hits(value) for value in (1, 1, 2)] == [
        ["1", "0"],
        ["1", "1"],
        ["2", "0"],
    ]
