"""The cells of one column as texts, and as labels."""

import re
from collections import Counter
from collections.abc import Sequence
from functools import lru_cache
from typing import Any, NamedTuple
from unicodedata import normalize

import numpy as np
import pandas as pd
from numpy.typing import NDArray

MISSING = frozenset(
    [
        *("", "?", ".", "~", "na", "n/a", "n.a.", "nan", "nat", "null", "<na>"),
        *("#n/a", "#null!", "#div/0!", "#value!", "#ref!", "#num!", "#name?"),
    ]
)
# These can be real labels, as in +/-, so they are missing only among numbers or in a target.
UNKNOWN = frozenset(
    [
        *("-", "--", "---", "–", "—", "??", "???", "missing", "unknown", "unk", "not known"),
        *(
            "n/k",
            "pending",
            "tbd",
            "tbc",
            "nd",
            "n.d.",
            "awaited",
            "not available",
            "not done",
            "not recorded",
        ),
        *("not reported", "not determined", "not assessed", "no data", "lost to follow-up"),
    ]
)
NO_CALL = frozenset(["-", "--", "-/-", "./.", ".|.", "0", "00", "0 0", "nn", "n/n", "nc"])

_NUMBER = re.compile(r"[+-]?((\d+(\.\d*)?|\.\d+)(e[+-]?\d+)?|inf|infinity)", re.I | re.A)
_GENOTYPE = re.compile(r"[ACGT][/| ]?[ACGT]|[AB][/| ]?[AB]|[DI][/| ]?[DI]|[01][/|][01]", re.I)


class Cells(NamedTuple):
    """A column as its distinct `texts`, and for each row an index into them, or -1 for none."""

    codes: NDArray[np.intp]
    texts: list[str]

    @classmethod
    def of(cls, column: pd.Series) -> Cells:
        try:
            codes, distinct = pd.factorize(column.values)
        except TypeError:
            raise TypeError(
                "Each cell of the argument must be a string or a number; remove lists and the like."
            ) from None
        return cls(codes, [normalize("NFC", " ".join(str(cell).split())) for cell in distinct])

    def counts(self) -> dict[str, int]:
        """The number of rows with each text that is not a spelling of missing."""
        counts: Counter[str] = Counter()
        sizes = np.bincount(self.codes + 1, minlength=len(self.texts) + 1)[1:]
        for text, size in zip(self.texts, sizes.tolist(), strict=True):
            if text.casefold() not in MISSING:
                counts[text] += size
        return counts

    def spread(self, per_text: Sequence[float] | NDArray[Any]) -> NDArray[np.float64]:
        """Give each row the value of its text; code -1 takes the NaN at the end."""
        return np.append(per_text, np.nan)[self.codes]


class Labels(NamedTuple):
    """Indices into `categories`, with NaN for missing. `remark` tells what was changed."""

    values: NDArray[np.float64]
    categories: tuple[str, ...]
    remark: str = ""


def is_number(text: str) -> bool:
    return _NUMBER.fullmatch(text) is not None


def label_of(text: str) -> str:
    """Spell numbers and truth values one way, so that ``1.0`` and ``1`` are one label."""
    if text.casefold() in ("true", "false"):
        return text.capitalize()
    if not is_number(text):
        return text
    if (digits := text.lstrip("+-")).isdigit():
        digits = digits.lstrip("0")
        return "-" + digits if digits and text[0] == "-" else digits or "0"
    return repr(float(text) + 0.0).removesuffix(".0")


def genotype_of(text: str) -> str | None:
    """The two alleles in alphabetical order, or None for other text."""
    if not _GENOTYPE.fullmatch(text):
        return None
    return ("/" if text[0].isdigit() else "").join(sorted((text[0] + text[-1]).upper()))


def read_labels(cells: Cells) -> Labels:
    """Read a column as categories, whatever it holds."""
    labels = [None if text.casefold() in MISSING else label_of(text) for text in cells.texts]
    genotypes = _genotypes(tuple(labels)) if len(labels) <= 40 else None
    merged = genotypes or _commonest_spellings(labels, np.bincount(cells.codes[cells.codes >= 0]))
    categories = tuple(sorted({label for label in merged if label is not None}, key=_order))
    index = {label: at for at, label in enumerate(categories)}
    values = cells.spread([np.nan if label is None else index[label] for label in merged])
    if len(categories) == len(set(labels) - {None}):
        return Labels(values, categories)
    if genotypes:
        return Labels(values, categories, "Genotypes were given one spelling (AG for GA) in")
    return Labels(
        values, categories, "Labels that differ only in case or a full stop were merged in"
    )


@lru_cache(maxsize=4096)
def _genotypes(labels: tuple[str | None, ...]) -> tuple[str | None, ...] | None:
    """One spelling for each label, if all are genotypes."""
    calls = [label for label in labels if label and label.casefold() not in NO_CALL]
    letters = {call.casefold() for call in calls}
    if len(letters) == 1 and re.fullmatch(r"([a-z])\1", min(letters)):
        # In AA, Aa and aa, case tells the alleles apart.
        spelling: dict[str | None, str | None] = {call: "".join(sorted(call)) for call in calls}
    else:
        spelling = {call: genotype_of(call) for call in calls}
    if not calls or None in spelling.values():
        return None
    return tuple(spelling.get(label) for label in labels)


def _commonest_spellings(labels: list[str | None], counts: NDArray[np.intp]) -> list[str | None]:
    uses: Counter[str] = Counter()
    for label, count in zip(labels, counts.tolist(), strict=True):
        if label is not None:
            uses[label] += count
    spelling: dict[str, str] = {}
    for label in sorted(uses, key=lambda label: (-uses[label], label)):
        spelling.setdefault(_loosely(label), label)
    return [None if label is None else spelling[_loosely(label)] for label in labels]


def _loosely(label: str) -> str:
    return normalize("NFKC", label).casefold().removesuffix(".")


def _order(label: str) -> tuple[float, str, str]:
    return (float(label) if is_number(label) else np.inf, label.casefold(), label)


def match_labels(column: pd.Series, categories: Sequence[str]) -> NDArray[np.float64]:
    """The index in `categories` of each cell; NaN if it is missing or not among them."""

    def loosely(label: str) -> str:
        return genotype_of(label) or _loosely(label)

    exact = {label: at for at, label in enumerate(categories)}
    loose = {loosely(label): at for label, at in exact.items()}
    cells = Cells.of(column)
    labels = map(label_of, cells.texts)
    return cells.spread([exact.get(label, loose.get(loosely(label), np.nan)) for label in labels])
