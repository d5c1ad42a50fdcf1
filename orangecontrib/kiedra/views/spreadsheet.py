"""Tables as text, in which a spreadsheet finds no formula."""

import csv
import io

import pandas as pd

from orangecontrib.kiedra.views.marks import printable

_ROWS_AT_ONCE = 50_000


def as_csv(sheet: pd.DataFrame) -> str:
    """With all text in quotes."""
    safe = sheet.map(inert).rename(columns=inert)
    return safe.to_csv(index=False, quoting=csv.QUOTE_NONNUMERIC, lineterminator="\n")


def as_tsv(table: pd.DataFrame) -> str:
    """As PLINK writes it, with six digits and NA. pandas takes thrice as long."""
    text = io.StringIO()
    writer = csv.writer(text, delimiter="\t", lineterminator="\n")
    writer.writerow(table.columns)
    for start in range(0, len(table), _ROWS_AT_ONCE):
        part = table.iloc[start : start + _ROWS_AT_ONCE]
        writer.writerows(zip(*(_cells(column) for _, column in part.items()), strict=True))
    return text.getvalue()


def _cells(column: pd.Series) -> list:
    cells = column.tolist()
    if column.dtype.kind == "f":
        return [f"{cell:.6g}" if cell == cell else "NA" for cell in cells]
    if column.dtype.kind in "iu":
        return cells
    safe = {cell: inert(cell) for cell in set(cells)}
    return [safe[cell] for cell in cells]


def inert(cell: object) -> object:
    """Text gets an apostrophe if it would start a formula."""
    if not isinstance(cell, str):
        return cell
    text = printable(cell)
    return f"'{text}" if text.lstrip().startswith(("=", "+", "-", "@")) else text
