"""Tables in spreadsheets."""

import csv
import io
from pathlib import Path
from typing import Any

import pandas as pd
from python_calamine import (
    CalamineSheet,
    CalamineWorkbook,
    MergedCellsNotSupported,
    SheetVisibleEnum,
)

from .columns import noted
from .delimited import parse_text
from .files import check_length, open_bytes


def read_workbook(path: Path, ids: bool = False) -> pd.DataFrame:
    """Read the first visible sheet that is long enough to be a study."""
    with open_bytes(path) as file:
        book = CalamineWorkbook.from_filelike(file)
    names = [each.name for each in book.sheets_metadata if each.visible == SheetVisibleEnum.Visible]
    if not names:
        raise ValueError("it has no visible sheet; unhide the one with the study")
    sheets = (_sheet(book, name) for name in names)
    found = next(
        ((sheet, merged) for sheet, merged in sheets if sheet.height > 10 and sheet.width > 1), None
    )
    sheet, merged = found or _sheet(book, names[0])
    check_length(range(sheet.height), sheet.width)
    rows = sheet.to_python()
    notes = [f"The sheet '{sheet.name}' was read."] if len(book.sheet_names) > 1 else []
    if filled := _fill_down(rows, merged, sheet.start or (0, 0)):
        notes.append(f"Cells that are merged down were given to each of their rows: {filled:,}.")
    text = io.StringIO()
    csv.writer(text).writerows(map(_whole, row) for row in rows)
    return noted(parse_text(text, ",", ids), *notes)


def _sheet(book: CalamineWorkbook, name: str) -> tuple[CalamineSheet, list[Any]]:
    try:
        sheet = book.get_sheet_by_name(name, load_merged_cells=True)
    except MergedCellsNotSupported:  # in .ods
        return book.get_sheet_by_name(name, load_merged_cells=False), []
    return sheet, sheet.merged_cell_ranges


def _fill_down(rows: list[list[Any]], merged: list[Any], start: tuple[int, int]) -> int:
    """Only down: a title that is merged across the table would pass for its header."""
    filled = 0
    for (top, left), (bottom, _) in merged:
        top, bottom, left = top - start[0], bottom - start[0], left - start[1]
        if 0 <= top < min(bottom, len(rows)) and 0 <= left < len(rows[top]):
            filled += 1
            for row in rows[top + 1 : bottom + 1]:
                row[left] = rows[top][left]
    return filled


def _whole(cell: Any) -> Any:
    return int(cell) if isinstance(cell, float) and cell.is_integer() else cell
