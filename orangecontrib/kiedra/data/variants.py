"""Where a SNP lies and which allele it counts. This travels with a table, as its formats do."""

from collections.abc import Mapping
from dataclasses import dataclass

import msgspec
import pandas as pd

_OTHER_STRAND = str.maketrans("ACGT", "TGCA")
_UNKNOWN = ("", "0", ".")


@dataclass(frozen=True)
class Variant:
    """A feature that counts the copies of `allele`. What a file does not say is empty, or 0."""

    chromosome: str = ""
    position: int = 0
    allele: str = ""
    other: str = ""

    @classmethod
    def of(cls, chromosome: str, position: int, allele: str, other: str) -> Variant:
        """From a file's fields, in any of the usual spellings."""
        chromosome = chromosome.upper().removeprefix("CHR")
        fields = ("" if each in _UNKNOWN else each.upper() for each in (chromosome, allele, other))
        chromosome, allele, other = fields
        return cls(chromosome, position, allele, other)

    @property
    def place(self) -> str:
        """Such as ``7:1074154``; empty if it is not known."""
        return f"{self.chromosome}:{self.position}" if self.chromosome else ""

    @property
    def on_x(self) -> bool:
        """Also under the number that PLINK gives the human X."""
        return self.chromosome in ("X", "23")

    @property
    def on_y(self) -> bool:
        return self.chromosome in ("Y", "24")

    def is_swapped_in(self, theirs: Variant) -> bool | None:
        """Whether `theirs` counts the other allele, on either strand; None if they do not match.

        The strand of an A/T or C/G SNP cannot be told, and is taken to be the same.
        """
        ours, stated = (self.allele, self.other), [theirs.allele, theirs.other]
        for alleles in stated, [each.translate(_OTHER_STRAND)[::-1] for each in stated]:
            for swapped in False, True:
                pairs = zip(ours, alleles[::-1] if swapped else alleles, strict=True)
                if all(a == b or not a or not b for a, b in pairs):
                    return swapped
        return None


def variants_of(frame: pd.DataFrame) -> dict[str, Variant]:
    """The variants among a frame's columns, by name."""
    return msgspec.json.decode(frame.attrs.get("variants", "{}"), type=dict[str, Variant])


def with_variants(frame: pd.DataFrame, variants: Mapping[str, Variant]) -> pd.DataFrame:
    """Record them in a frame of our own making; as one text, which pandas need not copy."""
    frame.attrs = {**frame.attrs, "variants": msgspec.json.encode(variants).decode()}
    return frame
