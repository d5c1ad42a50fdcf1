"""The files that a study leaves behind."""

import io
import json
import os
import re
from collections.abc import Collection, Iterable
from pathlib import Path

import networkx as nx
import pandas as pd

from orangecontrib.kiedra.study.findings import Findings
from orangecontrib.kiedra.study.model import PanelModel
from orangecontrib.kiedra.study.model_file import MODEL_FILE, can_be_saved, encode_model
from orangecontrib.kiedra.views.figures import FIGURE_FILE, figures_of
from orangecontrib.kiedra.views.marks import printable
from orangecontrib.kiedra.views.provenance import Provenance
from orangecontrib.kiedra.views.replacing import check_closed, replace_all
from orangecontrib.kiedra.views.report import render_report
from orangecontrib.kiedra.views.sheets import edge_sheet, feature_sheet, interaction_sheet
from orangecontrib.kiedra.views.spreadsheet import as_csv, as_tsv

FILES = ("findings.json", "features.csv", "interactions.csv", "network.graphml", "report.html")
ASSOCIATIONS, FIGURES = "associations.tsv", "report-figures"
# PLINK's own tables start as ours does, but never have both of these columns.
_OUR_HEADER = re.compile(rb"\W*(feature\W+selected|features\W+kind|#CHROM.*\tP\tNEG_LOG10_P)\W")


def check_folder(folder: Path, inputs: Collection[Path]) -> None:
    """Refuse, before a study, a folder with files that its results should not or cannot replace."""
    present = _present(folder, (*FILES, ASSOCIATIONS, MODEL_FILE))
    check_closed(present)
    _check_ours(present, inputs)


def _present(folder: Path, names: Iterable[str]) -> list[Path]:
    return [folder / name for name in names if (folder / name).is_file()]


def _check_ours(paths: Iterable[Path], inputs: Collection[Path] = ()) -> None:
    for path in paths:
        is_table = path.suffix in (".csv", ".tsv")
        if any(map(path.samefile, inputs)) or (is_table and _is_other_table(path)):
            raise ValueError(f"The results would replace your file {path}; choose another folder.")


def _head(path: Path) -> bytes:
    with path.open("rb") as file:
        return file.read(1024)


def _is_other_table(path: Path) -> bool:
    head = _head(path)
    return not _OUR_HEADER.match(head) and (len(head) == 1024 or len(head.splitlines()) > 1)


def holds_finished_study(folder: Path) -> bool:
    try:
        return Findings.from_dict(json.loads((folder / FILES[0]).read_bytes())).finished
    except OSError, ValueError:
        return False


def save_results(
    findings: Findings,
    directory: str | os.PathLike[str],
    associations: pd.DataFrame | None = None,
    model: PanelModel | None = None,
    provenance: Provenance | None = None,
) -> list[Path]:
    """Write the findings, tables, figures, report and model into `directory`; return the paths.

    If anything fails or is interrupted, the files that were there stay as they were; if one is
    open elsewhere, the error names a folder that has the new ones. A table that is no earlier
    result is never replaced, nor a finished study by one that was stopped.
    Without `associations`, or a `model` of our own SVM, those of another study are removed.
    """
    folder = Path(directory)
    if not findings.finished and holds_finished_study(folder):
        raise ValueError(
            f"This study was stopped, and {folder} holds a finished one; choose another folder."
        )
    figures = figures_of(findings)
    contents = (
        (json.dumps(findings.to_dict(), indent=1) + "\n").encode(),
        # The byte order mark is what makes Excel read UTF-8.
        as_csv(feature_sheet(findings)).encode("utf-8-sig"),
        as_csv(interaction_sheet(findings)).encode("utf-8-sig"),
        _graphml(findings),
        render_report(findings, provenance, figures).encode(),
    )
    files = dict(zip(FILES, contents, strict=True))
    if associations is not None:
        files[ASSOCIATIONS] = as_tsv(associations).encode()
    if model is not None and can_be_saved(model):
        files[MODEL_FILE] = encode_model(model)
    for name, picture in (each for part in figures.values() for each in part.items()):
        files[f"{FIGURES}/{name}.svg"] = picture.svg
        files[f"{FIGURES}/{name}.png"] = picture.encode("png")
    try:
        _check_ours(_present(folder, files))
        replace_all(folder, files, _stale(folder, files))
    except OSError as error:
        raise ValueError(
            f"The results could not be saved in {folder} ({error.strerror or error}); "
            "choose another folder."
        ) from error
    return [folder / name for name in files]


def _stale(folder: Path, files: dict[str, bytes]) -> list[str]:
    """What we wrote for other findings, and no new file replaces."""
    table, earlier = folder / ASSOCIATIONS, folder / FILES[0]
    if earlier.is_file() and earlier.read_bytes() == files[FILES[0]]:
        return []
    ours = {
        ASSOCIATIONS: table.is_file() and _OUR_HEADER.match(_head(table)),
        MODEL_FILE: (folder / MODEL_FILE).is_file(),
    }
    for path in (folder / FIGURES).glob("*"):
        ours[f"{FIGURES}/{path.name}"] = FIGURE_FILE.fullmatch(path.name) and path.is_file()
    return [name for name, is_there in ours.items() if is_there and name not in files]


def _graphml(findings: Findings) -> bytes:
    edges = edge_sheet([*findings.interactions, *findings.co_selection])
    nodes = feature_sheet(findings)
    nodes = nodes[nodes["selected"] | nodes["feature"].isin([*edges["source"], *edges["target"]])]
    graph = nx.MultiGraph()
    for node in _records(nodes):
        name = node.pop("feature")
        graph.add_node(name, name=name, **node)
    for key, edge in enumerate(_records(edges)):
        graph.add_edge(edge.pop("source"), edge.pop("target"), f"e{key}", **edge)
    buffer = io.BytesIO()
    nx.write_graphml(graph, buffer)
    return buffer.getvalue()


def _records(sheet: pd.DataFrame) -> list[dict]:
    """GraphML has no missing value, so such attributes are left off."""
    return [
        {
            column: printable(value) if isinstance(value, str) else value
            for column, value in record.items()
            if pd.notna(value)
        }
        for record in sheet.to_dict("records")
    ]
