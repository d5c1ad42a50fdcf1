"""The files that a study leaves behind."""

import csv
import io
import json
import os
import re
import shutil
import tempfile
from collections.abc import Iterable
from pathlib import Path

import networkx as nx
import pandas as pd

from orangecontrib.kiedra.study.findings import Findings
from orangecontrib.kiedra.views.marks import printable
from orangecontrib.kiedra.views.report import render_report
from orangecontrib.kiedra.views.sheets import edge_sheet, feature_sheet, interaction_sheet

FILES = ("findings.json", "features.csv", "interactions.csv", "network.graphml", "report.html")
_OUR_HEADER = re.compile(rb"\W*(feature\W+selected|features\W+kind)\W")


def check_folder(folder: Path, inputs: Iterable[Path] = ()) -> None:
    """Refuse a folder in which a result file would replace one of `inputs`, or any other table."""
    for path in filter(Path.is_file, (folder / name for name in FILES)):
        if any(map(path.samefile, inputs)) or (path.suffix == ".csv" and _is_other_table(path)):
            raise ValueError(f"The results would replace your file {path}; choose another folder.")


def _is_other_table(path: Path) -> bool:
    with path.open("rb") as file:
        head = file.read(1024)
    return not _OUR_HEADER.match(head) and (len(head) == 1024 or len(head.splitlines()) > 1)


def holds_finished_study(folder: Path) -> bool:
    try:
        return Findings.from_dict(json.loads((folder / FILES[0]).read_bytes())).finished
    except (OSError, ValueError):
        return False


def save_results(findings: Findings, directory: str | os.PathLike[str]) -> list[Path]:
    """Write the findings, their tables, network and report into `directory`; return the paths.

    If anything fails or is interrupted, the files that were there stay as they were. A table
    that is no earlier result is never replaced, nor a finished study by one that was stopped.
    """
    folder = Path(directory)
    if not findings.finished and holds_finished_study(folder):
        raise ValueError(
            f"This study was stopped, and {folder} holds a finished one; choose another folder."
        )
    contents = (
        (json.dumps(findings.to_dict(), indent=1) + "\n").encode(),
        _csv(feature_sheet(findings)),
        _csv(interaction_sheet(findings)),
        _graphml(findings),
        render_report(findings).encode(),
    )
    try:
        check_folder(folder)
        _replace_all(folder, dict(zip(FILES, contents, strict=True)))
    except OSError as error:
        raise ValueError(
            f"The results could not be saved in {folder} ({error.strerror or error}); "
            "close any program that has them open, or choose another folder."
        ) from error
    return [folder / name for name in FILES]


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
