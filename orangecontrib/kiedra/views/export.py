"""The files that a study leaves behind."""

import io
import json
import os
import re
import shutil
import tempfile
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
from orangecontrib.kiedra.views.report import render_report
from orangecontrib.kiedra.views.sheets import edge_sheet, feature_sheet, interaction_sheet
from orangecontrib.kiedra.views.spreadsheet import as_csv, as_tsv

FILES = ("findings.json", "features.csv", "interactions.csv", "network.graphml", "report.html")
ASSOCIATIONS, FIGURES = "associations.tsv", "report-figures"
# PLINK's own tables start as ours does, but never have both of these columns.
_OUR_HEADER = re.compile(rb"\W*(feature\W+selected|features\W+kind|#CHROM.*\tP\tNEG_LOG10_P)\W")


def check_folder(
    folder: Path,
    inputs: Collection[Path] = (),
    names: Iterable[str] = (*FILES, ASSOCIATIONS, MODEL_FILE),
) -> None:
    """Refuse a folder in which a result file would replace one of `inputs`, or any other table."""
    for path in filter(Path.is_file, (folder / name for name in names)):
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

    If anything fails or is interrupted, the files that were there stay as they were. A table
    that is no earlier result is never replaced, nor a finished study by one that was stopped.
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
        check_folder(folder, names=files)
        _replace_all(folder, files, _stale(folder, files))
    except OSError as error:
        raise ValueError(
            f"The results could not be saved in {folder} ({error.strerror or error}); "
            "close any program that has them open, or choose another folder."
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


def _replace_all(folder: Path, contents: dict[str, bytes], stale: list[str]) -> None:
    (folder / FIGURES).mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix=".kiedra-", dir=folder) as scratch:
        staged = Path(scratch)
        for name in FIGURES, f"earlier-{FIGURES}":
            (staged / name).mkdir()
        for name, content in contents.items():
            (staged / name).write_bytes(content)
            if (folder / name).exists():
                shutil.copy2(folder / name, staged / f"earlier-{name}")
        try:
            for name in contents:
                os.replace(staged / name, folder / name)
            for name in stale:
                (folder / name).unlink()
        except BaseException:
            # A spreadsheet's lock on one file must not leave a mix of two studies.
            for name in contents:
                if (staged / name).exists():
                    break
                if (staged / f"earlier-{name}").exists():
                    os.replace(staged / f"earlier-{name}", folder / name)
                else:
                    (folder / name).unlink()
            raise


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
