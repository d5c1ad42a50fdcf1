"""The `kiedra` command. Each job is imported when it is asked for, so `--help` is instant."""

import atexit
import gc
import sys
from collections.abc import Sequence
from importlib import import_module

from orangecontrib.kiedra.cli.options import parser
from orangecontrib.kiedra.cli.printing import INTERRUPTED, command_line, tell, use_utf8
from orangecontrib.kiedra.stopping import Stopped


def main(argv: Sequence[str] | None = None) -> int:
    """Run a command and return its exit status."""
    use_utf8()
    options = parser().parse_args(argv)
    options.line = command_line(sys.argv[1:] if argv is None else argv)
    # Sweeping the libraries' objects, as they load and again at exit, is a third of a short run.
    gc.set_threshold(100_000)
    atexit.register(gc.freeze)
    try:
        return import_module(f"{__name__}.{options.command}").main(options)
    except KeyboardInterrupt, Stopped:
        tell(f"kiedra: {Stopped()}")
        return INTERRUPTED
    except MemoryError:
        tell("kiedra: The memory ran out; use fewer rows, features or --jobs.")
    except (ValueError, OSError) as error:
        tell(f"kiedra: {error}")
    return 1
