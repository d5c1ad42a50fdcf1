"""Where a study's input came from, as the report records it."""

import hashlib
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from orangecontrib.kiedra.data.plink import files_read_with


@dataclass(frozen=True)
class Provenance:
    """Each input's name with its checksum, and the command, if there was one."""

    inputs: tuple[tuple[str, str], ...] = ()
    command: str = ""

    @classmethod
    def of_files(cls, paths: Iterable[Path], command: str = "") -> Provenance:
        """A genotype file brings those that are read with it."""
        files = (each for path in paths for each in files_read_with(path))
        return cls(tuple((each.name, _checksum(each)) for each in dict.fromkeys(files)), command)


def _checksum(path: Path) -> str:
    with path.open("rb") as file:
        return f"SHA-256 {hashlib.file_digest(file, 'sha256').hexdigest()}"
