"""Finished work on disk, so that the same study can go on from there."""

import io
import os
import shutil
import time
import zlib
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

import msgspec
import numpy as np

RESUMED = "Going on from the work that this study had finished before."
DIGITS = 16
_FOLDER = "study-{}-{}-{}"


class Identity(NamedTuple):
    """Digests, of `DIGITS` hexadecimal digits each, of all that decides a study's results."""

    data: str
    settings: str
    code: str


_CAUSES = Identity("other data or roles", "other settings", "other versions of the software")


@dataclass(frozen=True)
class Store:
    """`root` has a folder for each study, unless that ends within `delay` seconds."""

    root: Path
    delay: float = 0.0

    def open(self, identity: Identity) -> StoredWork:
        folder = self.root / _FOLDER.format(*identity)
        with suppress(OSError):
            os.utime(folder)
        return StoredWork(folder, time.monotonic() + self.delay)

    def note(self, identity: Identity) -> str:
        """What a study is to say of earlier work, before it starts."""
        changes = [
            [cause for cause, old, new in zip(_CAUSES, stored, identity, strict=True) if old != new]
            for stored in (folder.name.split("-")[1:] for folder in self._folders())
        ]
        if not changes:
            return ""
        if not (nearest := min(changes, key=len)):
            return RESUMED
        return f"Starting afresh, as the stored work is of {' and '.join(nearest)}."

    def forget(self, unused_days: float | None = None) -> None:
        """Delete the work of all studies, or of those that have not been opened for so long."""
        with suppress(OSError):
            for folder in self._folders():
                age = time.time() - folder.stat().st_mtime
                if unused_days is None or age > unused_days * 86_400:
                    shutil.rmtree(folder, ignore_errors=True)
            self.root.rmdir()  # if nothing else is in it

    def _folders(self) -> list[Path]:
        return list(self.root.glob(_FOLDER.format(*["[0-9a-f]" * DIGITS] * 3) + "/"))


class StoredWork:
    """One study's results, in a file each.

    A file is MessagePack, from which no code can run, under zlib's checksum. So one that a kill
    has cut short counts as absent, and its work is done again.
    """

    def __init__(self, folder: Path, start: float) -> None:
        self._folder, self._start = folder, start
        self._unwritten: dict[str, Any] = {}

    def load(self, name: str, kind: Any) -> Any:
        """The result of this name and type, or None."""
        try:
            content = zlib.decompress((self._folder / name).read_bytes())
            return msgspec.msgpack.decode(content, type=kind, dec_hook=_array)
        except OSError, ValueError, zlib.error:
            return None

    def save(self, name: str, result: Any) -> None:
        """A full disk costs only the chance to resume."""
        self._unwritten[name] = result
        while self._unwritten and time.monotonic() >= self._start:
            name, result = self._unwritten.popitem()
            content = zlib.compress(msgspec.msgpack.encode(result, enc_hook=_plain), level=0)
            with suppress(OSError):
                self._folder.mkdir(0o700, parents=True, exist_ok=True)
                (self._folder / name).write_bytes(content)

    def conclude(self, name: str, result: Any) -> None:
        """Save a result that makes all others needless."""
        self._unwritten.clear()
        self.save(name, result)
        with suppress(OSError):
            for path in self._folder.iterdir():
                if path.name != name:
                    path.unlink()


def _plain(value: Any) -> Any:
    if isinstance(value, np.generic):
        return value.item()
    np.save(buffer := io.BytesIO(), value, allow_pickle=False)
    return buffer.getbuffer()


def _array(_kind: Any, content: bytes) -> Any:
    return np.load(io.BytesIO(content), allow_pickle=False)
