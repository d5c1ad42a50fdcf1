"""Weka's ARFF, split into tokens as Weka does: commas are blanks, and % starts a comment."""

import re
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice, takewhile
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd

from .columns import BLOCK_CELLS, declared_nominal, noted, unique_names
from .files import check_length, open_text, outline
from .wording import IGNORED_WEIGHTS, listed

NUMERIC, NOMINAL, STRING, DATE = "numeric", "nominal", "string", "date"
_KINDS = {"real": NUMERIC, "integer": NUMERIC, NUMERIC: NUMERIC, STRING: STRING, DATE: DATE}
_TOKEN = re.compile(r"""%.*|'(?:[^'\\]|\\.)*+'?|"(?:[^"\\]|\\.)*+"?|[{}]|[^\0- ,%'"{}]+""")
_SPECIAL = re.compile(r"""[%'"{}]|[^\t -~]""")
_ESCAPES = {"n": "\n", "t": "\t", "r": "\r"}
_JAVA_FIELDS = {
    **{"yyyy": "%Y", "yy": "%y", "y": "%Y", "MMMM": "%B", "MMM": "%b", "MM": "%m", "M": "%m"},
    **{"dd": "%d", "d": "%d", "HH": "%H", "H": "%H", "hh": "%I", "h": "%I", "mm": "%M", "m": "%M"},
    **{"ss": "%S", "s": "%S", "SSS": "%f", "a": "%p", "EEE": "%a", "EEEE": "%A", "DDD": "%j"},
    **{"Z": "%z", "X": "%z", "XX": "%z", "XXX": "%z", "z": "%Z", "zzz": "%Z"},
}

Line = tuple[int, list[str]]  # its number, and its tokens with their quotes


class _Attribute(NamedTuple):
    name: str
    kind: str
    details: tuple[str, ...]  # the values of a nominal one, or the layout of a date

    @property
    def zero(self) -> str:
        """What a sparse row means by leaving it out."""
        if self.kind == NOMINAL and self.details:
            return '"' + re.sub(r'(["\\])', r"\\\1", self.details[0]) + '"'
        return "0" if self.kind == NUMERIC else "?"


def read_arff(path: Path) -> pd.DataFrame:
    sketch = (line.lstrip().lower() for line in outline(path))
    declarations = takewhile(lambda line: not line.startswith("@data"), sketch)
    check_length(sketch, sum(line.startswith("@attribute") for line in declarations))

    numbered = enumerate(map(_tokens, open_text(path)), 1)
    lines = ((number, tokens) for number, tokens in numbered if tokens)
    attributes = _attributes(lines)
    zeros, chunks, weighted = [each.zero for each in attributes], [], False
    while batch := list(islice(lines, BLOCK_CELLS // len(attributes) + 1)):
        rows = [_row(number, tokens, zeros) for number, tokens in batch]
        weighted |= any(has_weight for _, has_weight in rows)
        cells = np.array([row for row, _ in rows], dtype=object)
        numbers = [number for number, _ in batch]
        chunks.append([_column(each, cells[:, at], numbers) for at, each in enumerate(attributes)])
    if not chunks:
        raise ValueError("it has no rows; add them after @data")

    names, notes = unique_names(each.name for each in attributes)
    columns = dict(zip(names, map(np.concatenate, zip(*chunks, strict=True)), strict=True))
    nominal = [name for name, each in zip(names, attributes, strict=True) if each.kind == NOMINAL]
    for name, attribute in zip(names, attributes, strict=True):
        if attribute.kind == NOMINAL:
            # A bare ? is missing; one in quotes is a declared value.
            values = ["'?'" if value == "?" else value for value in attribute.details]
            columns[name] = pd.Categorical.from_codes(columns[name], values)
    frame = declared_nominal(pd.DataFrame(columns), nominal)
    return noted(frame, *notes, *([IGNORED_WEIGHTS] if weighted else []))


def _tokens(line: str) -> list[str]:
    line = line.rstrip("\n")
    if not _SPECIAL.search(line):
        return line.replace(",", " ").split()
    return [token for token in _TOKEN.findall(line) if token[0] != "%"]


def _text(token: str) -> str:
    if token[0] not in "'\"":
        return token
    inner = token[1:].removesuffix(token[0])
    return re.sub(r"\\(.)", lambda match: _ESCAPES.get(match[1], match[1]), inner)


def _attributes(lines: Iterator[Line]) -> list[_Attribute]:
    attributes: list[_Attribute] = []
    for number, (keyword, *rest) in lines:
        if keyword.lower() == "@data" and attributes:
            return attributes
        if keyword.lower() == "@attribute" and len(rest) > 1:
            attributes.append(_attribute(number, *rest))
        elif keyword.lower() != "@relation":
            raise ValueError(
                f"line {number} is no @relation, and no @attribute with a name and type"
            )
    raise ValueError("it has no @data line")


def _attribute(number: int, name: str, kind: str, *rest: str) -> _Attribute:
    if kind == "{":
        if "}" not in rest:
            raise ValueError(f"the list of values in line {number} is not closed; end it with }}")
        values = map(_text, rest[: rest.index("}")])
        return _Attribute(_text(name), NOMINAL, tuple(dict.fromkeys(values)))
    if kind.lower() not in _KINDS:
        raise ValueError(
            f"line {number} declares the type {listed([kind])}; use numeric, string, date or a "
            "list of values"
        )
    return _Attribute(_text(name), _KINDS[kind.lower()], tuple(map(_text, rest[:1])))


def _row(number: int, tokens: list[str], zeros: list[str]) -> tuple[list[str], bool]:
    """One token for each attribute, and whether the row has a weight."""
    weighted = len(tokens) > 3 and (tokens[-3], tokens[-1]) == ("{", "}")
    if weighted:
        tokens = tokens[:-3]
    if tokens[0] == "{":
        places, values = tokens[1:-1:2], tokens[2:-1:2]
        known = all(at.isdecimal() and len(at) < 10 and int(at) < len(zeros) for at in places)
        if tokens[-1] != "}" or len(places) != len(values) or not known:
            raise ValueError(f"line {number} is no sparse row; give pairs of an index and a value")
        tokens = zeros.copy()
        for at, value in zip(places, values, strict=True):
            tokens[int(at)] = value
    if len(tokens) != len(zeros):
        raise ValueError(
            f"line {number} has {len(tokens):,} values for {len(zeros):,} attributes; write ? for "
            "a missing value, and put one with spaces in quotes"
        )
    return tokens, weighted


def _column(attribute: _Attribute, tokens: np.ndarray, numbers: list[int]) -> np.ndarray:
    """Numbers, indices into the declared values, texts or times."""
    if attribute.kind == NUMERIC:
        with suppress(ValueError):  # numbers in quotes, and errors, take the long way
            return np.where(tokens == "?", "nan", tokens).astype(np.float64)
    codes, distinct = pd.factorize(tokens)
    texts = pd.Index([None if token == "?" else _text(token) for token in distinct], dtype=object)
    if attribute.kind == STRING:
        return texts.to_numpy()[codes]
    if attribute.kind == NOMINAL:
        values = pd.Index(attribute.details, dtype=object).get_indexer(texts)
        failed = values < 0
    elif attribute.kind == NUMERIC:
        values = pd.to_numeric(texts, errors="coerce").to_numpy(np.float64)
        failed = np.isnan(values)
    else:
        layout = _strptime_layout(attribute.details[0]) if attribute.details else "ISO8601"
        times = pd.to_datetime(texts, format=layout, errors="coerce", utc=True)
        values, failed = times.tz_localize(None).to_numpy(), times.isna()
    if (wrong := (failed & (distinct != "?"))[codes]).any():
        raise ValueError(
            f"line {numbers[wrong.argmax()]} has {listed([_text(tokens[wrong.argmax()])])}, which "
            f"the {attribute.kind} attribute {listed([attribute.name])} does not allow; correct it"
        )
    return values[codes]


def _strptime_layout(java: str) -> str:
    """From the letters of Java's SimpleDateFormat, in which quotes mark literal text."""
    parts = [match[0] for match in re.finditer(r"'[^']*'|([a-zA-Z])\1*|.", java, re.S)]
    fields = [_JAVA_FIELDS.get(part) for part in parts if part.isalpha() and part.isascii()]
    if None in fields or len(set(fields)) < len(fields):
        raise ValueError(f"the date format {listed([java])} is unknown; use yyyy-MM-dd")
    return "".join(_JAVA_FIELDS.get(part) or part.strip("'").replace("%", "%%") for part in parts)
