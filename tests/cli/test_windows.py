"""What Windows does differently, simulated."""

import io
import os
import sys
from pathlib import Path

import pandas as pd
import pytest

from orangecontrib.kiedra import Kiedra, load_model
from orangecontrib.kiedra.cli import main
from orangecontrib.kiedra.cli.printing import command_line
from tests.planted import TRUTH, planted_frame, python

pytestmark = pytest.mark.filterwarnings("ignore:Glyph")

QUICK = "--runs", "2", "--max-order", "2"


@pytest.fixture
def file(tmp_path):
    frame = planted_frame().replace({"class": {"ill": "病気"}})
    frame.rename(columns={TRUTH[0]: "IL-1β: a/b?"}).to_csv(tmp_path / "étude 1.csv", index=False)
    return str(tmp_path / "étude 1.csv")


@pytest.fixture
def open_in_excel(monkeypatch):
    """The paths in this set can be read, but not moved or replaced."""
    replace, held = os.replace, set()

    def refusing(source, target):
        if held & {source, target}:
            raise PermissionError(13, "The process cannot access the file", source)
        replace(source, target)

    monkeypatch.setattr(os, "replace", refusing)
    return held


def test_a_pipe_gets_utf8_and_no_file_depends_on_the_code_page(file, tmp_path):
    def printed(*arguments):
        environment = {**os.environ, "PYTHONIOENCODING": "cp1252"}
        command = "-X", "warn_default_encoding", "-m", "orangecontrib.kiedra.cli", *arguments
        done = python(*command, env=environment)
        assert done.returncode == 0, done.stderr
        warned = [line for line in done.stderr.splitlines() if "EncodingWarning" in line]
        assert not [line for line in warned if "orangecontrib" in line]
        return done.stdout

    assert "IL-1β" in printed("run", file, *QUICK, "--out", tmp_path / "out")
    predictions = pd.read_csv(io.StringIO(printed("predict", tmp_path / "out", file)))
    assert set(predictions["prediction"]) == {"病気", "well"}


def test_an_open_result_is_named_before_the_study(
    file, tmp_path, open_in_excel, monkeypatch, capsys
):
    (tmp_path / "features.csv").touch()
    open_in_excel.add(tmp_path / "features.csv")
    monkeypatch.delattr(Kiedra, "fit")
    assert main(["run", file, "--out", str(tmp_path)]) == 1
    assert "features.csv is open in another program" in capsys.readouterr().err


def test_a_result_opened_meanwhile_costs_no_study(
    file, tmp_path, open_in_excel, monkeypatch, capsys
):
    fit, table = Kiedra.fit, tmp_path / "features.csv"
    table.write_bytes(b"earlier")

    def opening(*arguments, **options):
        open_in_excel.add(table)
        return fit(*arguments, **options)

    monkeypatch.setattr(Kiedra, "fit", opening)
    assert main(["run", file, *QUICK, "--out", str(tmp_path)]) == 1
    (new,) = tmp_path.glob("new-results-*")
    message = capsys.readouterr().err.splitlines()[-1]
    assert "features.csv is open in another program" in message
    assert str(new) in message
    assert table.read_bytes() == b"earlier"
    assert "IL-1β: a/b?" in load_model(new).features


def test_a_locked_input_is_named(file, monkeypatch, capsys):
    open_file = Path.open

    def refusing(path, *arguments, **options):
        if path == Path(file):
            raise PermissionError(13, "Permission denied", file)
        return open_file(path, *arguments, **options)

    monkeypatch.setattr(Path, "open", refusing)
    assert main(["run", file]) == 1
    assert "'étude 1.csv': it is open in another program" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("platform", "expected"),
    [("win32", r'kiedra run "C:\my data\a.csv"'), ("darwin", r"kiedra run 'C:\my data\a.csv'")],
)
def test_the_command_is_quoted_for_the_shell(platform, expected, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(sys, "platform", platform)
        line = command_line(["run", r"C:\my data\a.csv"])
    assert line == expected
