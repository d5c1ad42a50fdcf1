"""The files that a study leaves behind."""

import csv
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
from orangecontrib.kiedra.views.marks import printable
from orangecontrib.kiedra.views.report import render_report
from orangecontrib.kiedra.views.sheets import edge_sheet, feature_sheet, interaction_sheet

FILES = ("findings.json", "features.csv", "interactions.csv", "network.graphml", "report.html")
ASSOCIATIONS = "associations.tsv"
# PLINK's own tables start as ours does, but never have both of these columns.
_OUR_HEADER = re.compile(rb"\W*(feature\W+selected|features\W+kind|#CHROM.*\tP\tNEG_LOG10_P)\W")
_ROWS_AT_ONCE = 50_000


def check_folder(
    folder: Path, inputs: Collection[Path] = (), names: Iterable[str] = (*FILES, ASSOCIATIONS)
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
    findings: Findings, directory: str | os.PathLike[str], associations: pd.DataFrame | None = None
) -> list[Path]:
    """Write the findings, their tables, network and report into `directory`; return the paths.

    If anything fails or is interrupted, the files that were there stay as they were. A table
    that is no earlier result is never replaced, nor a finished study by one that was stopped.
    Without `associations`, those of another study are removed.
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
    files = dict(zip(FILES, contents, strict=True))
    if associations is not None:
        files[ASSOCIATIONS] = _tsv(associations)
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
    """A table of SNPs that we wrote for other findings, and that no new one replaces."""
    table, earlier = folder / ASSOCIATIONS, folder / FILES[0]
    if ASSOCIATIONS in files or not table.is_file() or not _OUR_HEADER.match(_head(table)):
        return []
    return [] if earlier.is_file() and earlier.read_bytes() == files[FILES[0]] else [ASSOCIATIONS]


def _replace_all(folder: Path, contents: dict[str, bytes], stale: list[str]) -> None:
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


def _csv(sheet: pd.DataFrame) -> bytes:
    # The byte order mark is what makes Excel read UTF-8.
    text = sheet.map(_inert).to_csv(index=False, quoting=csv.QUOTE_NONNUMERIC)
    return text.encode("utf-8-sig")


def _tsv(table: pd.DataFrame) -> bytes:
    """As PLINK writes it: six digits, NA, and no byte order mark. pandas takes thrice as long."""
    text = io.StringIO()
    writer = csv.writer(text, delimiter="\t", lineterminator="\n")
    writer.writerow(table.columns)
    for start in range(0, len(table), _ROWS_AT_ONCE):
        part = table.iloc[start : start + _ROWS_AT_ONCE]
        writer.writerows(zip(*(_cells(column) for _, column in part.items()), strict=True))
    return text.getvalue().encode()


def _cells(column: pd.Series) -> list:
    cells = column.tolist()
    if column.dtype.kind == "f":
        return [f"{cell:.6g}" if cell == cell else "NA" for cell in cells]
    safe = {cell: _inert(cell) for cell in set(cells)}
    return [safe[cell] for cell in cells]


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
