"""Replacing some of a folder's files, all or none. Windows moves no file that Excel has open."""

import os
import shutil
from collections.abc import Collection, Iterable, Mapping
from pathlib import Path
from secrets import token_hex


class FileInUse(ValueError):
    """A file cannot be moved or replaced."""

    def __init__(self, path: Path, error: OSError, advice: str) -> None:
        cause = "is open in another program, or protected"
        if not isinstance(error, PermissionError):
            cause = f"cannot be replaced ({error.strerror or error})"
        super().__init__(f"{path} {cause}; {advice}.")


def check_closed(paths: Iterable[Path]) -> None:
    """Refuse a file that could not be replaced just now."""
    for path in paths:
        try:
            os.replace(path, path)  # changes nothing, but needs what a real move does
        except OSError as error:
            raise FileInUse(path, error, "close it, or choose another folder") from error


def replace_all(folder: Path, contents: Mapping[str, bytes], stale: Collection[str]) -> None:
    """Write `contents` under their names, and remove the `stale` files.

    If a file cannot be moved, the old ones stay, and the error names a folder with the new ones.
    """
    # Not tempfile's folders: on Windows, a file from one stays closed to all other users.
    token = token_hex(3)
    new, old = folder / f"new-results-{token}", folder / f"old-results-{token}"
    earlier = [name for name in (*contents, *stale) if (folder / name).is_file()]
    moves = [
        *((name, folder, old) for name in earlier),
        *((name, new, folder) for name in contents),
    ]
    begun = []
    try:
        for name, content in contents.items():
            (new / name).parent.mkdir(parents=True, exist_ok=True)
            (new / name).write_bytes(content)
        for name, source, target in moves:
            begun.append((source / name, target / name))
            try:
                (target / name).parent.mkdir(parents=True, exist_ok=True)
                os.replace(source / name, target / name)
            except OSError as error:
                advice = f"the earlier results stay, and the new ones are in {new}"
                raise FileInUse(folder / name, error, advice) from error
    except BaseException as error:
        # Should this fail too, both folders are left, with every file.
        for before, after in reversed(begun):
            if not before.exists():
                os.replace(after, before)
        _remove(old)
        if not isinstance(error, FileInUse):
            _remove(new)
        raise
    _remove(old)
    _remove(new)


def _remove(folder: Path) -> None:
    shutil.rmtree(folder, ignore_errors=True)  # a virus scanner may still hold a file
