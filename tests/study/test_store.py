import contextlib
import json
import os
import shutil
import subprocess
import sys
import time

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LogisticRegression

from orangecontrib.kiedra import SVM, UMDA, Kiedra, Stopped
from orangecontrib.kiedra.data.reading import read_table
from orangecontrib.kiedra.data.roles import split_roles
from orangecontrib.kiedra.data.simulation import Effect, simulate
from orangecontrib.kiedra.study import identity, progress, workers
from orangecontrib.kiedra.study.store import RESUMED, Identity, Store, StoredWork
from tests.genomes import common_snp, genome, outcome, write_genome


def table(kind="classes", seed=0):
    effects = [Effect(2), Effect(1, 0.5)]
    return split_roles(simulate(effects, 300, 12, outcome=kind, random_state=seed).frame)[:2]


def on_disk(folder):
    X = genome(300, family=5)[0]
    y = outcome("classes", X[common_snp(X, 30)].to_numpy())
    return split_roles(read_table(write_genome(folder / "a.bed", X), snp_columns=0))[0], y


@pytest.fixture
def computed(monkeypatch):
    """The keys of the tasks that were done, rather than read."""
    keys, attempt = [], workers._attempt

    def counted(*arguments):
        key, result = attempt(*arguments)
        keys.extend([key] * (result is not None))
        return key, result

    monkeypatch.setattr(workers, "_attempt", counted)
    return keys


def notes_of(study, *data, **options):
    notes = []
    study.fit(*data, watch=lambda progress: notes.append(progress.note), **options)
    return [note for note in notes if note]


def assert_same(study, other, X):
    assert study.findings_ == other.findings_
    pd.testing.assert_frame_equal(study.held_out_, other.held_out_, check_exact=True)
    pd.testing.assert_frame_equal(*(each.model_.tabulate(X)[0] for each in (study, other)))
    if other.associations_ is not None:
        pd.testing.assert_frame_equal(study.associations_, other.associations_, check_exact=True)


@pytest.mark.parametrize("kind", ["classes", "measurement", "survival", "paper", "genome"])
def test_a_study_that_is_stopped_again_and_again_does_each_task_once(kind, tmp_path, computed):
    X, y = on_disk(tmp_path) if kind == "genome" else table(kind.replace("paper", "classes"))
    make = Kiedra.paper if kind == "paper" else Kiedra
    whole, study = make(runs=4, max_order=3).fit(X, y), make(runs=4, max_order=3, n_jobs=1)
    every = sorted(computed)
    computed.clear()
    for done in range(1, len(every), len(every) // 4):
        with contextlib.suppress(Stopped):
            study.fit(X, y, store=tmp_path, stop=lambda done=done: len(computed) >= done)
    assert notes_of(study, X, y, store=tmp_path) == [RESUMED]
    assert sorted(computed) == every
    assert_same(study, whole, X)

    again = make(runs=4, max_order=3).fit(X, y, store=tmp_path)
    assert sorted(computed) == every
    assert_same(again, whole, X)
    assert len(list(tmp_path.glob("study-*/*"))) == 1


def test_a_file_that_was_cut_short_or_damaged_is_made_again(tmp_path, computed):
    X, y = table()
    study = Kiedra(runs=4, n_jobs=1)
    study.fit(X, y, store=tmp_path, stop=lambda: (3, 2) in computed)
    rng, files = np.random.default_rng(0), sorted(tmp_path.glob("*/*"))
    for number, path in enumerate(files):
        content = bytearray(path.read_bytes())
        content[len(content) // 2] ^= number % 2
        path.write_bytes(content if number % 2 else content[: rng.integers(len(content))])
    computed.clear()
    study.fit(X, y, store=tmp_path)
    assert len(computed) == len(files) + 1
    assert_same(study, Kiedra(runs=4).fit(X, y), X)


def test_anything_else_starts_afresh_and_says_so(tmp_path, monkeypatch):
    (X, y), first = table(), tmp_path / "first"
    assert notes_of(Kiedra(runs=1), X, y, store=first) == []
    edited = X.copy()
    edited.iloc[7, 3] = (edited.iloc[7, 3] + 1) % 3
    changes = [
        ("data", {}, (edited, y), {}),
        ("data", {}, (X, y[::-1].to_numpy()), {}),
        ("data", {}, (X, y, np.arange(300) // 2), {}),
        ("data", {}, (X, y), {"test": table(seed=1)}),
        ("roles", {"keep": [0]}, (X, y), {}),
        *(
            ("settings", settings, (X, y), {})
            for settings in (
                {"random_state": 1},
                {"optimizer": UMDA()},
                {"learner": SVM(C=3)},
                {"scoring": "roc_auc"},
                {"max_order": 2},
            )
        ),
    ]
    for number, (cause, settings, data, options) in enumerate(changes):
        store = shutil.copytree(first, tmp_path / str(number))
        (note,) = notes_of(Kiedra(runs=1, **settings), *data, store=store, **options)
        assert note.startswith("Starting afresh")
        assert cause in note
    assert notes_of(Kiedra(runs=1, n_jobs=1), X, y, store=first) == [RESUMED]
    monkeypatch.setattr(identity, "_CODE", "0" * 16)
    assert "other versions" in notes_of(Kiedra(runs=1), X, y, store=first)[0]


def test_genotypes_on_disk_count_by_their_content(tmp_path):
    study, store = Kiedra(runs=1, max_order=1, kinship=False), tmp_path / "store"
    for name in "ab":
        (tmp_path / name).mkdir()
    (first, y), (X, _) = on_disk(tmp_path / "a"), on_disk(tmp_path / "b")
    study.fit(first, y, store=store)
    assert notes_of(study, X, y, store=store) == [RESUMED]
    study.fit(first[:200], y[:200], test=(first[200:], y[200:]), store=store)
    assert notes_of(study, X[:200], y[:200], test=(X[200:], y[200:]), store=store) == [RESUMED]

    bed = tmp_path / "b" / "a.bed"
    content, times = bytearray(bed.read_bytes()), (bed.stat().st_atime_ns, bed.stat().st_mtime_ns)
    at = next(at for at in range(3, 70) if content[at] != content[at + 1])
    content[at], content[at + 1] = content[at + 1], content[at]  # which leaves the counts alone
    bed.write_bytes(content)
    os.utime(bed, ns=times)
    assert "other data" in notes_of(study, X, y, store=store)[0]


def test_nothing_is_stored_for_a_learner_whose_code_is_not_ours(tmp_path):
    Kiedra(learner=LogisticRegression(), runs=1).fit(*table(), store=tmp_path)
    assert not any(tmp_path.iterdir())


def test_a_store_that_cannot_be_written_does_not_cost_the_study(write):
    assert Kiedra(runs=1).fit(*table(), store=write("file", "")).findings_.selected


def test_only_long_studies_are_stored_and_only_their_folders_are_forgotten(tmp_path):
    store, studies = Store(tmp_path), [Identity(*[digit * 16] * 3) for digit in "abc"]
    (tmp_path / "study-of-mine").mkdir()
    Store(tmp_path, delay=3600).open(studies[0]).save("result", 0)
    for study in studies[1:]:
        store.open(study).save("result", 1)
    for folder in tmp_path.iterdir():
        os.utime(folder, (0, 0))
    store.open(studies[2])
    store.forget(unused_days=1)
    assert [store.open(study).load("result", int) for study in studies] == [None, None, 1]
    store.forget()
    assert [path.name for path in tmp_path.iterdir()] == ["study-of-mine"]


def test_arrays_come_back_with_their_type_and_layout(tmp_path):
    array, stored = np.asfortranarray(np.eye(3, 2, dtype=np.float32)), StoredWork(tmp_path, 0)
    stored.save("array", array)
    read = stored.load("array", np.ndarray)
    np.testing.assert_array_equal(read, array, strict=True)
    assert read.flags.f_contiguous
    assert read.flags.writeable


def test_a_killed_command_goes_on_and_leaves_no_stored_work(tmp_path):
    frame = simulate([Effect(2)], 300, 12).frame.assign(site=list("abc") * 100, dose="2 mg")
    frame.loc[::7, "dose"] = "<1 mg"
    frame.to_csv(file := tmp_path / "study.csv", index=False)
    command = [sys.executable, "-m", "orangecontrib.kiedra.cli", "run", file, "--json"]
    command += ["--target", "class", "--runs", "60", "--out", tmp_path / "out"]
    with subprocess.Popen(command) as process:
        while len(list(tmp_path.glob("out/unfinished/*/*"))) < 15 and process.poll() is None:
            time.sleep(0.01)
        process.kill()
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    assert RESUMED in done.stderr
    whole = Kiedra(runs=60).fit(*split_roles(read_table(file), "class"))
    assert json.loads(done.stdout) == whole.findings_.to_dict()
    assert not (tmp_path / "out" / "unfinished").exists()


def test_the_time_left_follows_the_pace_of_the_work_that_was_not_stored(monkeypatch):
    clock, reports = [0.0], []
    monkeypatch.setattr(progress.time, "monotonic", lambda: clock[0])
    monitor = progress.Monitor(reports.append)
    clock[0] = 1
    monitor.skip(0.5)
    clock[0] = 61
    monitor.advance(0.1)
    clock[0] = 281
    monitor.begin("Searching")
    assert list(map(str, reports)) == [
        "Preparing",
        "Preparing, about 4 min left",
        "Searching, about 20 s left",
    ]
