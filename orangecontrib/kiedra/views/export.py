"""The files that a study leaves behind."""

import csv
import io
import json
import os
import shutil
import tempfile
from pathlib import Path

import networkx as nx
import pandas as pd

from orangecontrib.kiedra.study.findings import Findings
from orangecontrib.kiedra.views.marks import printable
from orangecontrib.kiedra.views.report import render_report
from orangecontrib.kiedra.views.sheets import edge_sheet, feature_sheet, interaction_sheet


def save_results(findings: Findings, directory: str | os.PathLike[str]) -> list[Path]:
    """Write the findings, their tables, network and report into `directory`; return the paths.

    If anything fails or is interrupted, the files that were there stay as they were.
    """
    contents = {
        "findings.json": (json.dumps(findings.to_dict(), indent=1) + "\n").encode(),
        "features.csv": _csv(feature_sheet(findings)),
        "interactions.csv": _csv(interaction_sheet(findings)),
        "network.graphml": _graphml(findings),
        "report.html": render_report(findings).encode(),
    }
    folder = Path(directory)
    try:
        _replace_all(folder, contents)
    except OSError as error:
        raise ValueError(
            f"The results could not be saved in {folder} ({error.strerror or error}); "
            "close any program that has them open, or choose another folder."
        ) from error
    return [folder / name for name in contents]


def _replace_all(folder: Path, contents: dict[str, bytes]) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix=".kiedra-", dir=folder) as scratch:
        staged = Path(scratch)
        for name, content in contents.items():
            (staged / name).write_bytes(content)
            if (folder / name).exists():
                shutil.copy2(folder / name, staged / f"earlier-{name}")
        try:
            for name in contents:
                os.replace(staged / name, folder / name)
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


def _csv(sheet: pd.DataFrame) -> bytes:
    # The byte order mark is what makes Excel read UTF-8.
    text = sheet.map(_inert).to_csv(index=False, quoting=csv.QUOTE_NONNUMERIC)
    return text.encode("utf-8-sig")


def _inert(cell: object) -> object:
    """Keep a spreadsheet from running text as a formula."""
    if not isinstance(cell, str):
        return cell
    text = printable(cell)
    return f"'{text}" if text.lstrip().startswith(("=", "+", "-", "@")) else text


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
