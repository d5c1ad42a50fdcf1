"""Sheets of samples, which are joined to a table by the text of their IDs, never by position."""

from collections.abc import Collection, Iterator
from itertools import product
from typing import NamedTuple

import pandas as pd

from .cells import label_of
from .columns import derived, holds_numbers, noted, without
from .follow_up import first_event
from .formats import formats_of, with_formats
from .names import names_an_id
from .pedigree import COLUMNS, IDENTIFIERS
from .roles import target_by_name
from .wording import counted, listed

_PEDIGREE = (*IDENTIFIERS, "SID")
_SEARCHED = 10  # columns of text

Key = tuple[str, pd.Series]  # a column's name, and its text


class Sheet(NamedTuple):
    """A file's cells. It holds covariates, or else outcomes."""

    name: str
    frame: pd.DataFrame
    has_covariates: bool


def id_columns(frame: pd.DataFrame) -> Iterator[Key]:
    """The columns that could name the samples, with their text."""
    names = ["IID"] if "IID" in frame.columns else frame.columns[~holds_numbers(frame)][:_SEARCHED]
    for name in names:
        if names_an_id(name) or not _counts_rows(frame[name]):
            yield name, frame[name].astype("string").str.strip()
    if "IID" in frame.columns and "FID" in frame.columns:  # as PLINK names them in a VCF
        yield "IID", frame["FID"].astype("string") + "_" + frame["IID"].astype("string")


def _counts_rows(cells: pd.Series) -> bool:
    numbers = pd.to_numeric(cells.astype(object), errors="coerce")
    return bool(numbers.notna().all() and (numbers.diff()[1:].abs() == 1).all())


def matches(ids: Collection[str], sheet: pd.DataFrame) -> int:
    """How many of `ids` the best column of `sheet` has."""
    return max((len({*ids} & {*text.dropna()}) for _, text in id_columns(sheet)), default=0)


def joined(table: pd.DataFrame, sheet: Sheet) -> pd.DataFrame:
    """`table` with the sheet's columns, which are empty in the rows that it does not name."""
    (key, ours), (sheet_key, theirs) = _keys(table, sheet)
    cells = sheet.frame.drop(columns=[sheet_key, *_PEDIGREE], errors="ignore")[theirs.notna()]
    theirs, notes = theirs.dropna(), [*sheet.frame.attrs["notes"]]
    if sheet_key == "IID":
        cells = _as_plink_reads(cells, sheet.has_covariates, notes)
    if not sheet.has_covariates and "SEX" in table.columns and table["SEX"].any():
        cells = cells.drop(columns="SEX", errors="ignore")
    first = sheet.frame.columns[0]
    if first in cells.columns and _counts_rows(sheet.frame[first]):
        cells = cells.drop(columns=first)
    if all(map(names_an_id, cells.columns)):
        raise ValueError(f"'{sheet.name}' has nothing but IDs; choose a file with values too.")
    is_new = ~pd.concat([theirs, cells], axis=1).duplicated()
    cells, theirs = cells[is_new], theirs[is_new]
    if len(again := theirs[theirs.duplicated()].unique()):
        raise ValueError(
            f"'{sheet.name}' has different rows for {listed(again)}; give each sample one row."
        )
    cells = cells.set_axis(pd.Index(theirs)).reindex(pd.Index(ours)).set_axis(table.index)

    replaced = [name for name in cells.columns if name in table.columns]
    frame = derived(pd.concat([without(table, replaced), cells], axis=1), table)
    frame.attrs = _roles(table, cells, sheet.has_covariates, key, ours)
    if replaced := [name for name in replaced if name not in COLUMNS]:
        notes.append(f"Columns of '{sheet.name}' replace the table's own: {listed(replaced)}.")
    notes += _on_matches(sheet.name, sheet_key, ours, theirs)
    return noted(with_formats(frame, formats_of(sheet.frame)), *notes)


def _keys(table: pd.DataFrame, sheet: Sheet) -> tuple[Key, Key]:
    """The column of each that has most IDs in common with the other."""

    def common(pair: tuple[Key, Key]) -> int:
        (_, ours), (name, theirs) = pair
        names_samples = name == "IID" or 2 * theirs.nunique() > theirs.count()
        return len({*ours.dropna()} & {*theirs.dropna()}) * names_samples

    pairs = list(product(id_columns(table), id_columns(sheet.frame)))
    if not pairs:
        raise ValueError(f"The table and '{sheet.name}' each need a column of sample IDs; add it.")
    (key, ours), (sheet_key, theirs) = best = max(pairs, key=common)
    if not common(best):
        raise ValueError(
            f"No ID in '{sheet.name}' ({listed(theirs.dropna()[:3])}) is among the table's "
            f"({listed(ours.dropna()[:3])}); spell them alike."
        )
    # PLINK's IID need only be unique within a family.
    if key == "IID" and "FID" in table.columns and table["FID"].notna().all():
        within = table["FID"].astype("string") + " " + ours
        if "FID" in sheet.frame.columns and not (ours.is_unique and theirs.is_unique):
            ours, theirs = within, sheet.frame["FID"].astype("string") + " " + theirs
        elif within.nunique() > ours.nunique():
            raise ValueError(f"IIDs repeat among the families; add the FID to '{sheet.name}'.")
    return (key, ours), (sheet_key, theirs)


def _as_plink_reads(cells: pd.DataFrame, are_covariates: bool, notes: list[str]) -> pd.DataFrame:
    """-9 is missing, and so is 0 in a phenotype that otherwise has only 1 and 2."""
    cells = cells.copy()
    for name in cells.columns:
        labels = cells[name].astype("string").dropna().map(label_of)
        is_status = not are_covariates and set(labels) - {"-9"} == {"0", "1", "2"}
        if is_status:
            notes.append(
                f"As in PLINK, 0 is missing where a phenotype has 1 and 2: {listed([name])}."
            )
        is_missing = labels.isin(["-9", "0"] if is_status else ["-9"])
        cells[name] = cells[name].mask(is_missing.reindex(cells.index, fill_value=False))
    return cells


def _roles(
    table: pd.DataFrame, cells: pd.DataFrame, are_covariates: bool, key: str, ids: pd.Series
) -> dict[str, object]:
    attrs, names = dict(table.attrs), cells.columns.tolist()
    for role in "ignore", "keep", "outcomes":
        attrs[role] = [name for name in attrs.get(role, ()) if name not in names]
    if ids.duplicated().any():
        attrs.setdefault("group", key)
    else:
        attrs["ignore"] = list(dict.fromkeys([*attrs["ignore"], key]))
    values = [name for name in names if not names_an_id(name)]
    if are_covariates:
        labels = [name for name in names if name not in values]
        return attrs | {"keep": [*attrs["keep"], *values], "ignore": [*attrs["ignore"], *labels]}
    earlier = [name for name in (attrs.pop("target", None), attrs.pop("time", None)) if name]
    target = target_by_name(values) or first_event(values, values) or values[0]
    return attrs | {
        "target": target,
        "outcomes": list(dict.fromkeys([*earlier, *attrs["outcomes"], *names])),
    }


def _on_matches(name: str, key: str, ours: pd.Series, theirs: pd.Series) -> Iterator[str]:
    absent = ours[~ours.isin(theirs)].fillna("")
    yield f"'{name}' was joined to {counted(len(ours) - len(absent), 'row')} by {listed([key])}."
    if len(absent):
        yield f"Not in '{name}': {counted(len(absent), 'row')}, {listed(absent)}."
    if len(spare := theirs[~theirs.isin(ours)]):
        yield f"Only in '{name}', and not used: {counted(len(spare), 'sample')}, {listed(spare)}."
