"""Opening a file, and seeing its size before it is loaded."""

import gzip
import io
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import IO

import charset_normalizer

from .limits import check_size

SPARE_COLUMNS = 6  # a target and PLINK's identifiers do not count towards the limits
_BLANK = "\0\n\t;,| "


def open_bytes(path: Path) -> IO[bytes] | gzip.GzipFile:
    return gzip.open(path) if path.suffix.lower() == ".gz" else path.open("rb")


def open_text(path: Path) -> IO[str]:
    with open_bytes(path) as file:
        content = file.read()
    encodings = ["utf_8", "utf_16", "utf_16_le", "utf_16_be", "cp1252"]
    matches = charset_normalizer.from_bytes(content, cp_isolation=encodings, threshold=1)
    # Its ranking favours prose, and would garble the ≤ and ↓ of a valid UTF-8 file.
    match = max(matches, key=lambda m: m.encoding == "utf_8" and m.multi_byte_usage, default=None)
    if match is None:
        raise ValueError("it is not text in a known encoding; save it as UTF-8")
    encoding = "utf_8_sig" if match.encoding == "utf_8" else match.encoding
    return io.TextIOWrapper(io.BytesIO(content), encoding)


def outline(path: Path) -> Iterator[str]:
    """The lines that hold anything, undecoded: enough to see a file's shape without loading it."""
    with open_bytes(path) as file:
        lines = io.TextIOWrapper(file, "latin-1")
        yield from (line.replace("\0", "") for line in lines if line.strip(_BLANK))


def check_length(rows: Iterable[object], width: int) -> None:
    """Count rows only until they are too many."""
    for count, _ in enumerate(rows):
        check_size(count, width - SPARE_COLUMNS if width > SPARE_COLUMNS else 1)
