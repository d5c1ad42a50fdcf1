import os
from itertools import count

import pytest

from orangecontrib.kiedra.views.replacing import replace_all

OLD = {"a": b"old a", "figures/b": b"old b", "stale": b"old", "figures/stale": b"old", "mine": b"!"}
NEW = {"first": b"new", "a": b"new a", "figures/b": b"new b"}
STALE = ["stale", "figures/stale"]
MOVES = 7


def contents(folder):
    files = (path for path in folder.rglob("*") if path.is_file())
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in files}


@pytest.fixture
def folder(tmp_path):
    replace_all(tmp_path, OLD, ())
    return tmp_path


def fail_at(monkeypatch, numbers, failure, after_moving=False):
    replace, calls = os.replace, count()

    def failing(source, target):
        fails = next(calls) in numbers
        if after_moving or not fails:
            replace(source, target)
        if fails:
            raise failure

    monkeypatch.setattr(os, "replace", failing)


def test_only_the_new_files_and_the_users_are_left(folder):
    replace_all(folder, NEW, STALE)
    assert contents(folder) == NEW | {"mine": b"!"}
    assert {path.name for path in folder.iterdir()} == {"first", "a", "figures", "mine"}


@pytest.mark.parametrize("move", range(MOVES))
def test_a_file_in_use_costs_neither_study(folder, move, monkeypatch):
    fail_at(monkeypatch, [move], PermissionError)
    with pytest.raises(ValueError, match="is open in another program") as refusal:
        replace_all(folder, NEW, STALE)
    (new,) = folder.glob("*-results-*")
    assert str(new) in str(refusal.value)
    assert contents(folder) == OLD | {f"{new.name}/{name}": NEW[name] for name in NEW}


@pytest.mark.parametrize("after_moving", [False, True])
@pytest.mark.parametrize("move", range(MOVES))
def test_an_interruption_changes_nothing(folder, move, after_moving, monkeypatch):
    fail_at(monkeypatch, [move], KeyboardInterrupt, after_moving)
    with pytest.raises(KeyboardInterrupt):
        replace_all(folder, NEW, STALE)
    assert contents(folder) == OLD
    assert not [*folder.glob("*-results-*")]


def test_no_file_is_lost_where_moving_back_fails_too(folder, monkeypatch):
    fail_at(monkeypatch, range(MOVES - 1, 99), PermissionError)
    with pytest.raises(PermissionError):
        replace_all(folder, NEW, STALE)
    assert sorted(contents(folder).values()) == sorted([*OLD.values(), *NEW.values()])


def test_a_folder_with_a_results_name_stays(folder):
    replace_all(folder, {"first/mine": b"!"}, ())
    with pytest.raises(ValueError, match="first"):
        replace_all(folder, NEW, STALE)
    assert contents(folder).items() >= (OLD | {"first/mine": b"!"}).items()
