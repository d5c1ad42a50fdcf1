"""What a column holds, judged by its cells: numbers, dates, pairs, ticks or categories."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from .cells import UNKNOWN, Cells, genotype_of, is_number, label_of, read_labels
from .dates import days_of
from .formats import (
    BLANK,
    DATES,
    LABELS,
    NOT_TICKED,
    NUMBERS,
    PAIRS,
    TICKED,
    TICKS,
    UNCLEAR,
    Format,
)
from .names import names_an_id
from .numerals import SYMBOLS, Numeral, comma_of, is_doubtful, is_unit, parse_numeral, parse_pair
from .wording import listed

Counts = Mapping[str, int]
Remark = tuple[str, str]  # what was done, and to which cells

MOST_DIGITS = 15  # a float holds no more, and only an identifier has more
TICK_BLANKS = 0.25  # among ones; fewer blanks are missing calls of a genotype that never varies
_FEW = 10  # different values; so few may well be the levels of a category
_FEW_TO_JUDGE = 30
_MOST_WORDS = 0.25  # for each cell with a value
_NO_VALUE = UNKNOWN | {"none"}
_MARKS = frozenset(["x", "×", "✓", "✔", "☑", "✗", "✘", "√", "*", "+", "y", "yes", "true", "1"])
_AS_LABELS = Format(LABELS)


class Column(NamedTuple):
    """Numbers, or indices into `categories`; NaN is missing. A pair has `second` numbers too."""

    values: NDArray[np.float64]
    categories: tuple[str, ...] | None
    format: Format
    remarks: tuple[Remark, ...] = ()
    second: NDArray[np.float64] | None = None


class _Guess(NamedTuple):
    """A format, with the value that it gives each text that it can read."""

    format: Format
    values: dict[str, float]
    remarks: tuple[Remark, ...] = ()


def read_column(column: pd.Series, known: Format | None = None) -> Column:
    """Read a column. `known` is the format that a reader has declared or already applied."""
    cells = Cells.of(column)
    declared = column.cat.categories if isinstance(column.dtype, pd.CategoricalDtype) else None
    if known and declared is not None and known != _AS_LABELS:
        return _as_labels(cells, known)
    counts = cells.counts()
    has_other_levels = declared is not None and len(declared) > len(cells.texts)
    if not has_other_levels and _is_tick_box(counts, len(column)):
        return _as_ticks(cells, counts, Format(TICKS))
    plain = all(map(is_number, counts))
    if plain and any(text.isdigit() and len(text.lstrip("0")) > MOST_DIGITS for text in counts):
        return _as_labels(cells, _AS_LABELS)
    if not plain and names_an_id(column.name) and not _has_unit(counts):
        return _as_labels(cells, _AS_LABELS)  # 102a, 12/3 and 01-02-03 are somebody
    if declared is not None:
        # A loader that lists N/A as a category has only failed to read numbers.
        levels = plain and len(counts) > 2 and (known or len(counts) == len(cells.texts))
        if levels or (known and not plain):
            return _as_labels(cells, _AS_LABELS)
    return _best_reading(cells, counts, declared is not None and len(counts) == len(cells.texts))


def read_chosen(column: pd.Series, chosen: Format) -> Column:
    """Read a column as the user asked; cells that do not fit are missing."""
    cells = Cells.of(column)
    counts = cells.counts()
    if chosen.kind == LABELS:
        return _as_labels(cells, chosen)
    if chosen.kind == TICKS:
        return _as_ticks(cells, counts, chosen)
    guess = _numbers(counts, chosen) if chosen.kind == NUMBERS else _guess(chosen, counts)
    return _as_values(cells, counts, guess)


def _best_reading(cells: Cells, counts: Counts, declared: bool) -> Column:
    if not counts:
        return _as_values(cells, counts, _Guess(Format(), {}))
    if not any(character.isdigit() for text in counts for character in text) and not any(
        map(is_number, counts)
    ):
        return _as_labels(cells, _AS_LABELS)
    blamed: tuple[Remark, ...] = ()
    for attempt in _numbers, _dates, _pairs:
        guess = attempt(counts)
        unread = [text for text in counts if text not in guess.values]
        words = [text for text in unread if declared or text.casefold() not in _NO_VALUE]
        share = sum(map(counts.__getitem__, words)) / max(sum(counts[t] for t in guess.values), 1)
        varied = len(set(guess.values.values())) > _FEW and not declared
        if guess.values and (not words or (varied and share <= _MOST_WORDS)):
            if guess.format.problem:
                return _as_labels(cells, guess.format)
            return _as_values(cells, counts, guess)
        if guess.values and share < 1:
            what = "dates" if attempt is _dates else "numbers"
            blamed = ((f"Read as categories, since some cells are no {what}, in", _some(words)),)
    if not blamed and len(counts) > _FEW and all(map(parse_pair, counts)):
        blamed = (("Read as categories, and not as two numbers", _some(list(counts))),)
    return _as_labels(cells, _AS_LABELS, blamed)


def _has_unit(counts: Counts) -> bool:
    return any(
        len(each.unit) > 1 and is_unit(each.unit) for each in map(parse_numeral, counts) if each
    )


def _some(texts: list[str]) -> str:
    return listed(texts, most=3)


def _as_labels(cells: Cells, format: Format, remarks: tuple[Remark, ...] = ()) -> Column:
    values, categories, remark = read_labels(cells)
    if format.blank and np.isnan(values).any():
        values, categories = np.nan_to_num(values, nan=len(categories)), (*categories, BLANK)
    return Column(values, categories, format, (*remarks, *([(remark, "")] if remark else ())))


def _is_tick_box(counts: Counts, rows: int) -> bool:
    blanks = 1 - sum(counts.values()) / max(rows, 1)
    if not blanks or not 0 < len(counts) <= len(_MARKS):
        return False
    marks = {label_of(text).casefold() for text in counts}
    if marks <= _MARKS:
        return marks != {"1"} or blanks >= TICK_BLANKS
    mark = marks.pop()
    has_value = parse_numeral(mark) or genotype_of(mark) or not np.isnan(days_of(mark)).all()
    return not (marks or has_value or mark in NOT_TICKED | UNKNOWN)


def _as_ticks(cells: Cells, counts: Counts, format: Format) -> Column:
    marks = [label_of(text) for text in counts if label_of(text).casefold() not in NOT_TICKED]
    remark = "A mark was read as yes, and a blank as no, in", _some(marks)
    return Column(format.read(cells), TICKED, replace(format, typed=tuple(marks[:1])), (remark,))


def _as_values(cells: Cells, counts: Counts, guess: _Guess) -> Column:
    format, remarks, second = guess.format, [*guess.remarks], None
    if format.kind == DATES:
        remarks.append((f"Read as {format}, and counted in days since 1970", ""))
    elif format.kind == PAIRS:
        remarks.append(("Split into two numbers, of which the first keeps the name", ""))
        second = replace(format, source="the same column").read(cells)
    if unread := [text for text in counts if text not in guess.values]:
        what = "dates" if format.kind == DATES else "numbers"
        remarks.append((f"Words among {what} were taken as missing in", _some(unread)))
    if len(counts) <= _FEW_TO_JUDGE and not format.chosen:
        format = replace(format, typed=tuple(text for text in guess.values if not is_number(text)))
    values = cells.spread([guess.values.get(text, np.nan) for text in cells.texts])
    return Column(values, None, format, tuple(remarks), second)


def _guess(format: Format, counts: Counts) -> _Guess:
    values = {text: format.value_of(text) for text in counts}
    return _Guess(format, {text: value for text, value in values.items() if value == value})


def _numbers(counts: Counts, chosen: Format | None = None) -> _Guess:
    numerals = {text: numeral for text in counts if (numeral := parse_numeral(text))}
    if not chosen:
        numerals = _credible(numerals)
    comma, guessed = comma_of(numeral.digits for numeral in numerals.values())
    units = _units(numerals, counts)
    format = chosen or Format(unit=next(iter(units), ""))
    if not format.comma:
        doubtful = [text for text, each in numerals.items() if guessed and is_doubtful(each.digits)]
        format = replace(format, comma=comma, typed=tuple(doubtful))
    if any(numeral.bound for numeral in numerals.values()):
        limits = np.array([format.number_of(each._replace(bound=0)) for each in numerals.values()])
        if len(limits := limits[np.isfinite(limits)]):
            format = replace(format, lowest=float(limits.min()), highest=float(limits.max()))
    reader = format
    if len(units) > 1 and len(numerals) > _FEW and not chosen:
        problem = f"mixes units, as in {_some(list(units.values()))}; convert it to one unit"
        format, reader = Format(UNCLEAR, problem=problem), replace(format, chosen=True)
    values = {text: reader.number_of(numeral) for text, numeral in numerals.items()}
    values = {text: value for text, value in values.items() if value == value}
    return _Guess(format, values, _number_remarks(format, {t: numerals[t] for t in values}))


def _credible(numerals: dict[str, Numeral]) -> dict[str, Numeral]:
    """Without the cells that are more likely levels of a category, such as ``2+`` or ``<65``."""
    if len(numerals) > _FEW:
        exact = any(not numeral.bound for numeral in numerals.values())
        return numerals if exact else {}
    bare = {t: n for t, n in numerals.items() if n[1:] == (0, "", "") or n.unit in SYMBOLS}
    if len(numerals) <= 2 or all(numeral.bound for numeral in numerals.values()):
        return bare
    return {text: each for text, each in numerals.items() if not each.flag or text in bare}


def _units(numerals: Mapping[str, Numeral], counts: Counts) -> dict[str, str]:
    """The column's units, commonest first, each with a cell that has it."""
    # L flags a low value, unless every other cell has a unit: then it is litres.
    litres = all(each.unit or each.flag == "L" or not each.digits for each in numerals.values())
    rows: Counter[str] = Counter()
    examples = {}
    for text, numeral in numerals.items():
        if unit := numeral.unit or ("l" if litres and numeral.flag == "L" else ""):
            rows[unit] += counts[text]
            examples[unit] = text
    units = [unit for unit, _ in rows.most_common() if is_unit(unit)]
    if len(rows) == 1 and rows.total() >= sum(counts.values()) / 2:
        units = list(rows)  # any word is a unit if it is the only one, and the rule
    return {unit: examples[unit] for unit in units}


def _number_remarks(format: Format, numerals: Mapping[str, Numeral]) -> tuple[Remark, ...]:
    cells: dict[str, list[str]] = {}
    for text, numeral in numerals.items():
        if numeral.bound:
            remark = "Values past a limit were put below or above it in"
        elif numeral.unit or numeral.flag:
            remark = "Numbers were read without their units and flags in"
        elif "," in text:
            remark = f"Commas were taken to mark {format.comma} in"
        elif text != numeral.digits:
            remark = "Text was read as numbers in"
        else:
            continue
        cells.setdefault(remark, []).append(text)
    if format.typed:
        cells[f"Commas were taken to mark {format.comma} in"] = list(format.typed)
    return tuple((remark, listed(texts[:1])) for remark, texts in cells.items())


def _dates(counts: Counts) -> _Guess:
    both = {text: days_of(text) for text in counts}
    by_day, by_month = (
        {text: days[order] for text, days in both.items() if days[order] == days[order]}
        for order in (0, 1)
    )
    if by_day == by_month:
        return _Guess(Format(DATES), by_day)
    only_day = [text for text in by_day if text not in by_month]
    only_month = [text for text in by_month if text not in by_day]
    if bool(only_day) != bool(only_month):
        return _Guess(Format(DATES, month_first=not only_day), by_day if only_day else by_month)
    if len(counts) <= 2:  # two categories serve as well
        return _Guess(Format(DATES), {})
    if only_day:
        cause = f"has dates in two orders, as in {listed([only_day[0], only_month[0]])}"
    else:
        example = next(text for text in by_day if by_day[text] != by_month[text])
        cause = f"has dates such as {listed([example])}, whose day and month cannot be told apart"
    problem = f"{cause}; write them as in 2020-12-31, read it as day-first or month-first"
    return _Guess(Format(UNCLEAR, problem=problem), by_day | by_month)


def _pairs(counts: Counts) -> _Guess:
    pairs = {text: pair for text in counts if (pair := parse_pair(text))}
    # Others, such as 0/1, 3/4 or 2/117, may be alleles, grades or identifiers.
    if len(pairs) <= 2 or np.mean([first > second > 9 for first, second in pairs.values()]) < 0.9:
        return _Guess(Format(PAIRS), {})
    return _Guess(Format(PAIRS), {text: pair[0] for text, pair in pairs.items()})
