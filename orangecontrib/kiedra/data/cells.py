"""What the cells of one column mean: numbers, dates, genotypes, labels or nothing."""

import re
from collections import Counter
from collections.abc import Sequence
from datetime import UTC, datetime
from functools import lru_cache
from typing import Any, NamedTuple
from unicodedata import normalize

import numpy as np
import pandas as pd
from numpy.typing import NDArray

SECONDS_PER_DAY = 86_400
MISSING = frozenset(
    ["", "?", ".", "na", "n/a", "n.a.", "nan", "null", "<na>", "#n/a", "#null!", "#div/0!"]
)
# These can be real labels, as in +/-, so they are missing only among numbers or genotypes.
NO_NUMBER = frozenset(["-", "--", "–", "—", "none", "missing"])
NO_CALL = frozenset(["-", "--", "-/-", "./.", ".|.", "0", "00", "0 0", "nn", "n/n", "nc"])

_NUMBER = re.compile(r"[+-]?((\d+\.?\d*|\.\d+)(e[+-]?\d+)?|inf|infinity)", re.I | re.A)
_DECORATION = re.compile(r"(?<=\d)[ '’](?=\d{3}(\D|$))| ?[%€$£] ?|^'")
_COMMA_GROUPS = re.compile(r"[+-]?[1-9]\d{0,2}(,\d{3})+(\.\d*)?")
POINT_GROUPS = re.compile(r"[+-]?[1-9]\d{0,2}(\.\d{3})+(,\d*)?")
_DATE = re.compile(r"\d{4}-\d\d-\d\d")
_GENOTYPE = re.compile(r"[ACGT][/| ]?[ACGT]|[AB][/| ]?[AB]|[DI][/| ]?[DI]|[01][/|][01]", re.I)


class Column(NamedTuple):
    """Numbers, or indices into `categories`; NaN is missing. `remark` tells what was changed."""

    values: NDArray[np.float64]
    categories: tuple[str, ...] | None = None
    remark: str = ""


def distinct_cells(cells: pd.Series) -> tuple[NDArray[np.intp], list[str]]:
    """Number the cells (-1 for none), and give the text of each distinct one."""
    try:
        codes, distinct = pd.factorize(cells.values)
    except TypeError:
        raise TypeError(
            "Each cell of the argument must be a string or a number; remove lists and the like."
        ) from None
    return codes, [normalize("NFC", " ".join(str(cell).split())) for cell in list(distinct)]


def spread(per_text: Sequence[float] | NDArray[Any], codes: NDArray[np.intp]) -> NDArray[Any]:
    """Give each cell the value of its text; code -1 takes the NaN at the end."""
    return np.append(per_text, np.nan)[codes]


def label_of(text: str) -> str:
    """Spell numbers and truth values one way, so that ``1.0`` and ``1`` are one label."""
    if text.casefold() in ("true", "false"):
        return text.capitalize()
    if not _NUMBER.fullmatch(text):
        return text
    if text.lstrip("+-").isdigit():
        return str(int(text))
    return repr(float(text) + 0.0).removesuffix(".0")


def is_number(text: str) -> bool:
    return _NUMBER.fullmatch(text) is not None


def genotype_of(text: str) -> str | None:
    """The two alleles in alphabetical order, or None for other text."""
    if not _GENOTYPE.fullmatch(text):
        return None
    return ("/" if text[0].isdigit() else "").join(sorted((text[0] + text[-1]).upper()))


def numbers_of(texts: Sequence[str]) -> tuple[NDArray[np.float64], str]:
    """Read texts as numbers or ISO dates (in days), NaN where that fails, with a remark."""
    plain = [text if is_number(text) else _undecorated(text) for text in texts]
    plain, remark = _with_decimal_points(plain)
    return np.array([float(text) if is_number(text) else _days(text) for text in plain]), remark


def _undecorated(text: str) -> str:
    return _DECORATION.sub("", normalize("NFKC", text)).replace("−", "-")


def _with_decimal_points(texts: list[str]) -> tuple[list[str], str]:
    with_comma = [text for text in texts if "," in text]
    if not with_comma:
        return texts, ""
    remark = ""
    if all(_COMMA_GROUPS.fullmatch(text) for text in with_comma):
        certain = any("." in text or text.count(",") > 1 for text in with_comma)
        # 950 beside 1,200 speaks for thousands; 2 beside 1,200 for decimals.
        if certain or any(is_number(text) and abs(float(text)) >= 100 for text in texts):
            remark = "" if certain else "Commas, as in 1,234, were taken to mark thousands in"
            return [text.replace(",", "") for text in texts], remark
        remark = "Commas, as in 1,234, were taken to mark decimals in"
    ungrouped = (text.replace(".", "") if POINT_GROUPS.fullmatch(text) else text for text in texts)
    return [text.replace(",", ".") for text in ungrouped], remark


def _days(text: str) -> float:
    if not _DATE.match(text):
        return np.nan
    try:
        moment = datetime.fromisoformat(text)
    except ValueError:
        return np.nan
    return moment.replace(tzinfo=moment.tzinfo or UTC).timestamp() / SECONDS_PER_DAY


def read_column(cells: pd.Series) -> Column:
    """Read a feature as numbers if its cells allow that, and else as categories."""
    codes, texts = distinct_cells(cells)
    numbers, remark, words = _numbers_and_words(texts)
    values = spread(numbers, codes)
    distinct = len(np.unique(numbers[~np.isnan(numbers)]))
    if _is_nominal(cells, texts) and (distinct > 2 or words):
        return _labelled(codes, texts)
    if not words:
        return Column(values, None, remark)
    if distinct > 10 and np.isin(codes, words).sum() <= 0.25 * np.isfinite(values).sum():
        return Column(values, None, "Words among numbers were taken as missing in")
    return _labelled(codes, texts)


def read_labels(cells: pd.Series) -> Column:
    """Read a column as categories, whatever it holds."""
    return _labelled(*distinct_cells(cells))


def _is_nominal(cells: pd.Series, texts: Sequence[str]) -> bool:
    """Whether the column was declared as categories.

    A loader that lists ``N/A`` or ``1,5`` as a category has only failed to read numbers.
    """
    return isinstance(cells.dtype, pd.CategoricalDtype) and not any(
        text.casefold() in MISSING or "," in text or _DATE.match(text) for text in texts
    )


def _numbers_and_words(texts: list[str]) -> tuple[NDArray[np.float64], str, list[int]]:
    numbers, remark = numbers_of(texts)
    blank = MISSING if np.isnan(numbers).all() else MISSING | NO_NUMBER
    words = [int(at) for at in np.flatnonzero(np.isnan(numbers)) if texts[at].lower() not in blank]
    return numbers, remark, words


def _labelled(codes: NDArray[np.intp], texts: list[str]) -> Column:
    labels: list[str | None] = [
        None if text.casefold() in MISSING else label_of(text) for text in texts
    ]
    genotypes = _genotypes(tuple(labels)) if len(labels) <= 40 else None
    merged = genotypes or _commonest_spellings(labels, np.bincount(codes[codes >= 0]))
    categories = tuple(sorted({label for label in merged if label is not None}, key=_order))
    index = {label: at for at, label in enumerate(categories)}
    values = spread([np.nan if label is None else index[label] for label in merged], codes)
    if len(categories) == len(set(labels) - {None}):
        return Column(values, categories)
    if genotypes:
        return Column(values, categories, "Genotypes were given one spelling (AG for GA) in")
    return Column(values, categories, "Labels that differ only in case were merged in")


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
        spelling.setdefault(label.casefold(), label)
    return [None if label is None else spelling[label.casefold()] for label in labels]


def _order(label: str) -> tuple[float, str, str]:
    return (float(label) if is_number(label) else np.inf, label.casefold(), label)


def match_labels(cells: pd.Series, categories: Sequence[str]) -> NDArray[np.float64]:
    """The index in `categories` of each cell; NaN if it is missing or not among them."""

    def loosely(label: str) -> str:
        return genotype_of(label) or label.casefold()

    exact = {label: at for at, label in enumerate(categories)}
    loose = {loosely(label): at for label, at in exact.items()}
    codes, texts = distinct_cells(cells)
    labels = map(label_of, texts)
    return spread([exact.get(label, loose.get(loosely(label), np.nan)) for label in labels], codes)
