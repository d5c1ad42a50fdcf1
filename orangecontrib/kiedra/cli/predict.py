"""`kiedra predict`: a saved model's predictions for the rows of a file."""

import sys
from argparse import Namespace

import pandas as pd

from orangecontrib.kiedra.cli.printing import tell
from orangecontrib.kiedra.data.names import names_an_id
from orangecontrib.kiedra.data.reading import cleaned, read_cells
from orangecontrib.kiedra.study.model_file import load_model
from orangecontrib.kiedra.views.spreadsheet import as_csv


def main(options: Namespace) -> int:
    model = load_model(options.results)
    a_row = next(iter(model.features), None)  # if the file has its features in rows
    cells = read_cells(options.file, options.pheno, options.covar, a_row, snp_columns=0, ids=True)
    predictions, notes = model.tabulate(cleaned(cells, dict(options.read)))
    if model.classes:  # a class that was typed as 1 may have been read as 1.0
        predictions["prediction"] = predictions["prediction"].convert_dtypes()
    for note in *cells.attrs.get("notes", ()), *notes:
        tell(note)
    sys.stdout.write(as_csv(_identifiers(cells).join(predictions)))
    return 0


def _identifiers(cells: pd.DataFrame) -> pd.DataFrame:
    """The samples' names as they were typed, if the file has any."""
    names = ["FID", "IID"] if "IID" in cells.columns else [*filter(names_an_id, cells.columns)][:1]
    return cells.filter(names).dropna(axis=1, how="all").reset_index(drop=True)
