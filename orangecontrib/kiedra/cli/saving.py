"""What `--out` does. The writers are imported only then, since they load matplotlib."""

import tempfile
from collections.abc import Collection
from pathlib import Path

import pandas as pd

from orangecontrib.kiedra.cli.printing import tell
from orangecontrib.kiedra.study.findings import Findings
from orangecontrib.kiedra.study.model import PanelModel
from orangecontrib.kiedra.study.store import Store
from orangecontrib.kiedra.views.provenance import Provenance


def prepare_folder(folder: Path, inputs: Collection[Path]) -> None:
    """Refuse, before the study, a folder that could not take its results."""
    from orangecontrib.kiedra.views.export import check_folder

    try:
        check_folder(folder, inputs)
        folder.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=folder).close()
    except OSError as error:
        raise ValueError(
            f"Cannot save in {folder} ({error.strerror}); give --out a writable folder."
        ) from error


def store_in(folder: Path) -> Store:
    """Where a study's finished work waits until its results are saved."""
    return Store(folder / "unfinished")


def save(
    folder: Path,
    findings: Findings,
    associations: pd.DataFrame | None,
    model: PanelModel | None,
    provenance: Provenance,
    stopped: bool = False,
) -> None:
    from orangecontrib.kiedra.views.export import holds_finished_study, save_results

    if stopped and holds_finished_study(folder):
        tell(f"Nothing was saved, to keep the finished study in {folder}.")
    else:
        paths = save_results(findings, folder, associations, model, provenance)
        names = dict.fromkeys(path.relative_to(folder).parts[0] for path in paths)
        tell(f"Saved {', '.join(names)} in {folder}.")
