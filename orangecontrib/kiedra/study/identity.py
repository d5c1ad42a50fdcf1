"""What tells one study from another: its data, its settings, and the code that does it."""

import hashlib
from dataclasses import replace
from pathlib import Path
from typing import Any

import joblib
import msgspec
import numba
import numpy as np
import pandas as pd
import scipy
import sklearn

from orangecontrib.kiedra import __version__, search
from orangecontrib.kiedra.data.bed import Bed
from orangecontrib.kiedra.data.on_disk import ON_DISK, OnDisk
from orangecontrib.kiedra.data.packed_source import PackedSource
from orangecontrib.kiedra.data.source import FeatureSource, TableSource
from orangecontrib.kiedra.data.variants import variants_of
from orangecontrib.kiedra.study.cohort import Cohort
from orangecontrib.kiedra.study.selection import Study
from orangecontrib.kiedra.study.store import DIGITS, Identity
from orangecontrib.kiedra.wrapper.settings import SVM

VERSIONS = {
    "orange3-kiedra": __version__,
    "numpy": np.__version__,
    "scipy": scipy.__version__,
    "scikit-learn": sklearn.__version__,
    "numba": numba.__version__,
}


def digest(*parts: Any) -> str:
    """Of their values, and so the same in every process."""
    return joblib.hash(parts, "sha1")[:DIGITS]


# Read now, since an upgrade may change the files under a running program.
_CODE = digest(VERSIONS, *map(Path.read_bytes, sorted(Path(__file__).parents[1].rglob("*.py"))))


def identity_of(study: Study) -> Identity | None:
    """None with a learner or an optimizer that is not ours, whose code could change unseen."""
    evaluator, data = study.evaluator, study.evaluator.data
    is_ours = type(study.optimizer) is getattr(search, study.optimizer.name, None)
    if not is_ours or type(evaluator.learner) is not SVM:
        return None
    # Orange numbers the rows anew at each load, and `units` has all that the groups decide.
    table = vars(replace(data, index=None, groups=None)) | {"features": _features(data.features)}
    test = study.test and _cohort(study.test, data.on_disk > 0)
    learning = {**vars(evaluator), "data": None, "outcome": None}
    settings = {**vars(study), "evaluator": learning, "test": None, "input_rows": None}
    return Identity(
        digest(table, evaluator.outcome, study.input_rows, test), digest(settings), _CODE
    )


def _features(source: FeatureSource) -> Any:
    if isinstance(source, PackedSource):
        genotypes = source.genotypes
        return _features(source.table), genotypes.rows, genotypes.snps, _contents(genotypes.bed)
    assert isinstance(source, TableSource)
    # As JSON, since joblib takes its time over many small objects.
    labels = msgspec.json.encode((source.names, source.categories, dict(source.variants)))
    return replace(source, names=(), categories=(), variants={}), labels


def _cohort(test: Cohort, has_snps: bool) -> Any:
    snps: list[Any] = []  # `whole` lacks those that the study has on disk
    if has_snps and isinstance(table := test.table, pd.DataFrame):
        columns = table.drop(columns=ON_DISK, errors="ignore").reset_index(drop=True)
        snps = [columns, dict(variants_of(table))]
        if on_disk := OnDisk.of(table):
            snps += on_disk.rows, _contents(on_disk.bed)
    return vars(test) | {"read": None, "table": snps}


def _contents(bed: Bed) -> list[bytes]:
    """What the files hold counts, and not where they are: a VCF is converted anew each time."""
    sums = []
    for path in bed.files:
        with path.open("rb") as file:
            sums.append(hashlib.file_digest(file, "sha256").digest())
    return sums
