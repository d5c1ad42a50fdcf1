"""Numbers as laboratories and spreadsheets write them: ``<0,5 mg/dL``, ``142 H``, ``120/80``."""

import re
from collections.abc import Iterable
from typing import NamedTuple
from unicodedata import normalize

import numpy as np

from .cells import is_number

DECIMAL, THOUSANDS = "decimals", "thousands"  # what a comma marks
SYMBOLS = ("%", "€", "$", "£")
LONGEST = 80  # characters; a longer cell is prose

POINT_GROUPS = re.compile(r"[+-]?[1-9]\d{0,2}(\.\d{3})+(,\d*)?")
_COMMA_GROUPS = re.compile(r"[+-]?[1-9]\d{0,2}(,\d{3})+(\.\d*)?")
_SPACE_GROUPS = re.compile(r"(?<=\d)[ '’](?=\d{3}(\D|$))")
_CURRENCY = re.compile(r" ?([€$£]) ?")
_NUMERAL = re.compile(
    r"(?P<flag>[HL] |[*↑↓] ?)?(?P<bound>[<>≤≥]=?|=[<>]?|below|above|less than|greater than)? ?"
    r"(?P<digits>[+-]?(?:[0-9][0-9.,]*|[.,][0-9]+)(?:[eE][+-]?[0-9]+)?)(?P<rest>.*)"
)
_PAIR = re.compile(r"([1-9]\d{0,2}(?:\.\d+)?|0) ?/ ?([1-9]\d{0,2}(?:\.\d+)?|0)(?: ?mm ?hg)?", re.I)

_FLAG = re.compile(r"HH?|LL?|(?i:high|low|hi|lo|crit|critical|abnormal)")
_ASIDE = re.compile(r"[(\[]([^()\[\]]*)[)\]]|[*!↑↓†+]+(?!\d)")
_BASE = (
    r"(?:[kdcmunpf]?(?:g|l|mol|m|eq|i?u|s|hz|pa|cal|gy|kat|osm)|mmhg|[%‰€$£]|°?[cf]|lb|oz|in|ft"
    r"|bpm|h|min|d|wk|mo|y|cell|copie|x?10\^\d+|k|t)\^?\d?"
)
_UNIT = re.compile(rf"/?{_BASE}(?:/[\d.]*{_BASE}){{0,2}}")
_ALIASES = {
    **dict.fromkeys(["year", "yr", "yo"], "y"),
    **dict.fromkeys(["hour", "hr"], "h"),
    **{"month": "mo", "week": "wk", "day": "d", "minute": "min", "sec": "s", "mcg": "ug"},
}
_LIMIT = r"(?:the )?(?:l?l?o[dq]|u?ul?o[dq]|m?dl|ql|(?:detection )?limit(?: of \w+)?|range|min|max)"
_BELOW = re.compile(
    rf"(?:<=?|≤|below|under|less than) ?{_LIMIT}|b\.?[dq]\.?l\.?|bll?o?[qd]|ll?o[dq]|oor ?<"
    r"|(?:not |non-?|un)detect(?:ed|able)"
)
_ABOVE = re.compile(rf"(?:>=?|≥|above|over|greater than) ?{_LIMIT}|a[lu]o?q|aql|ulo[dq]|oor ?>")


class Numeral(NamedTuple):
    """`bound` is -1 below a limit and 1 above one; a limit such as ``<LOD`` has no `digits`."""

    digits: str
    bound: int = 0
    unit: str = ""
    flag: str = ""


def parse_numeral(text: str) -> Numeral | None:
    if is_number(text):
        return Numeral(text)
    if len(text) > LONGEST:
        return None
    text = normalize("NFKC", re.sub("10(?=[⁰¹²³⁴-⁹])", "10^", text))
    text = _SPACE_GROUPS.sub("", text).replace("−", "-").removeprefix("'")
    if _BELOW.fullmatch(text.lower()) or _ABOVE.fullmatch(text.lower()):
        return Numeral("", -1 if _BELOW.fullmatch(text.lower()) else 1)
    if currency := _CURRENCY.search(text):
        text = _CURRENCY.sub("", text) + currency[1]
    if not (match := _NUMERAL.fullmatch(text)):
        return None
    unit, flag = _unit_and_flag(match["rest"])
    if unit and not (is_unit(unit) or unit[0].isalpha()):
        return None
    sign = match["bound"] or "="
    bound = 0 if sign == "=" else -1 if re.search("[<≤]|below|less", sign) else 1
    return Numeral(match["digits"], bound, unit, flag or match["flag"] or "")


def _unit_and_flag(rest: str) -> tuple[str, str]:
    if len(rest) == 1 and rest.isupper() and not _FLAG.fullmatch(rest):
        return rest, ""  # as in a well or a stage; capitals keep it from passing for a unit
    flags, words = [], _ASIDE.sub(" ", rest).split()
    for aside in _ASIDE.finditer(rest):
        if aside[1] and not _FLAG.fullmatch(aside[1]) and is_unit(_spelled(aside[1])):
            words.append(aside[1])
        else:
            flags.append(aside[0])
    flags += filter(_FLAG.fullmatch, words)
    return _spelled("".join(word for word in words if not _FLAG.fullmatch(word))), "".join(flags)


def _spelled(unit: str) -> str:
    """One spelling for ``µg/dL`` and ``mcg/dl``, or for ``years`` and ``yr.``."""
    unit = unit.lower().replace("μ", "u").replace("×", "x").replace("*", "^").rstrip(".")
    parts = (part.removesuffix("s") if len(part) > 2 else part for part in unit.split("/"))
    return "/".join(_ALIASES.get(part, part) for part in parts)


def is_unit(spelling: str) -> bool:
    return _UNIT.fullmatch(spelling) is not None


def parse_pair(text: str) -> tuple[float, float] | None:
    """The two numbers of ``120/80``; long or zero-padded ones belong to an identifier."""
    match = _PAIR.fullmatch(text)
    return (float(match[1]), float(match[2])) if match else None


def is_doubtful(digits: str) -> bool:
    """Whether its comma could mark either decimals or thousands, as in ``1,775``."""
    return digits.count(",") == 1 and "." not in digits and bool(_COMMA_GROUPS.fullmatch(digits))


def comma_of(numbers: Iterable[str]) -> tuple[str, bool]:
    """What commas mark among these digits, if there are any, and whether that is a guess."""
    numbers = list(numbers)
    with_comma = [digits for digits in numbers if "," in digits]
    if not with_comma:
        return "", False
    if not all(map(_COMMA_GROUPS.fullmatch, with_comma)):
        return DECIMAL, False
    if not all(map(is_doubtful, with_comma)):
        return THOUSANDS, False
    return likely_comma(max((abs(float(d)) for d in numbers if is_number(d)), default=0)), True


def likely_comma(largest: float) -> str:
    """950 beside 1,200 speaks for thousands; 2 beside 1,200 for decimals."""
    return THOUSANDS if largest >= 100 else DECIMAL


def number_of(digits: str, comma: str) -> float:
    """The value of `digits`, or NaN if its marks make no number."""
    if comma == THOUSANDS and _COMMA_GROUPS.fullmatch(digits):
        digits = digits.replace(",", "")
    elif comma == DECIMAL and POINT_GROUPS.fullmatch(digits):
        digits = digits.replace(".", "")
    digits = digits.replace(",", ".")
    return float(digits) if is_number(digits) else np.nan


def beyond(limit: float, bound: int) -> float:
    """What stands for a censored value: half a lower limit, as is usual, or else just past it."""
    return limit / 2 if bound < 0 < limit else limit + bound * (abs(limit) or 1) / 100
