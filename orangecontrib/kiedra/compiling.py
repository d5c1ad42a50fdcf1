"""How our numba kernels are compiled, and what they share to be fast."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from hashlib import sha256
from pathlib import Path
from typing import Any

import numba
import numpy as np
from numba.core import event
from numba.core.caching import FunctionCache, IndexDataCacheFile
from numpy import float32, int32
from numpy.typing import NDArray

from .stopping import checkpoint

# Reordering sums lets loops vectorise; NaN and infinity keep their meaning.
_OPTIONS: dict[str, Any] = {
    "nogil": True,
    "no_cfunc_wrapper": True,
    "fastmath": {"reassoc", "contract", "nsz"},
    "error_model": "numpy",
}
_HERE = Path(__file__)
PRECOMPILED = _HERE.with_name("precompiled")
_PATTERNS = ("compiling.py", "ranks.py", "two_bits.py", "screen/*.py", "wrapper/*.py")
_SOURCES = [path for pattern in _PATTERNS for path in _HERE.parent.glob(pattern)]
_DIGEST = sha256(b"".join(path.read_bytes() for path in sorted(_SOURCES))).hexdigest()


class _Cache(FunctionCache):
    """numba's cache, after what was `PRECOMPILED` for this processor and these versions."""

    def __init__(self, function: Callable[..., Any]) -> None:
        super().__init__(function)
        name, stamp = self._impl.filename_base, self._impl.locator.get_source_stamp()
        self._cache_file, self._precompiled = (
            IndexDataCacheFile(str(folder), name, stamp)
            for folder in (self._cache_path, PRECOMPILED)
        )
        # numba watches only a kernel's own file, but builds its callees and constants into it. The
        # version is checked first, before types that may be gone are unpickled.
        self._cache_file._version = self._precompiled._version = numba.__version__, _DIGEST

    def _load_overload(self, sig: Any, target_context: Any) -> Any:
        if code := self._precompiled.load(self._index_key(sig, target_context.codegen())):
            return self._impl.rebuild(target_context, code)
        return super()._load_overload(sig, target_context)


def _compile(function: Callable[..., Any], **options: Any) -> Any:
    kernel = numba.njit(**_OPTIONS, **options)(function)
    with suppress(RuntimeError):  # no folder for the cache is writable
        kernel._cache = _Cache(function)
    return kernel


def compiled(function: Callable[..., Any]) -> Any:
    """Compile a serial kernel that frees the GIL, so that threads can share the cores."""
    return _compile(function, _nrt=True)


def inner(function: Callable[..., Any]) -> Any:
    """Compile a kernel that only other kernels call, and that makes no array.

    It counts no references, which would cost more than a short loop does.
    """
    return _compile(function, _nrt=False, no_cpython_wrapper=True)


def inlined(function: Callable[..., Any]) -> Any:
    """`inner`, for a short step of a hot loop, where passing a tuple of arrays would cost more."""
    return _compile(function, _nrt=False, no_cpython_wrapper=True, forceinline=True)


@compiled
def aligned(memory: NDArray[Any]) -> NDArray[Any]:
    """`memory` from its first cache line on; loads that straddle two lines cost double."""
    return memory[-np.intp(memory.ctypes.data) % 64 // memory.itemsize :]


@compiled
def aligned_zeros(rows: int, columns: int) -> NDArray[np.float32]:
    """A table of zeros that starts on a cache line."""
    memory = aligned(np.zeros(rows * columns + 16, np.float32))
    return memory[: rows * columns].reshape((rows, columns))


@inner
def exp_of_negative(x: float32) -> float32:
    """exp(x) for x <= 0 in operations that vectorise; the clamp keeps denormals away."""
    power = min(max(x, float32(-50)), float32(0)) * float32(1.4426950408889634)
    whole = np.rint(power)
    rest = power - whole
    series = float32(1.5403530e-4)  # Taylor's series of 2 ** rest
    series = series * rest + float32(1.3333558e-3)
    series = series * rest + float32(9.6181291e-3)
    series = series * rest + float32(5.5504109e-2)
    series = series * rest + float32(2.4022651e-1)
    series = series * rest + float32(6.9314718e-1)
    series = series * rest + float32(1)
    return series * int32((int32(whole) + 127) << 23).view(float32)


class _Listener(event.Listener):
    def __init__(self, tell: Callable[[], None]) -> None:
        self._tell = tell

    def on_start(self, _: event.Event) -> None:
        self._tell()

    def on_end(self, _: event.Event) -> None:
        pass


@contextmanager
def on_compiling(tell: Callable[[], None]) -> Iterator[None]:
    """Call `tell` whenever a kernel has to be compiled, and have a checkpoint at each pass."""
    with (
        event.install_listener("numba:compile", _Listener(tell)),
        event.install_listener("numba:run_pass", _Listener(checkpoint)),
    ):
        yield
