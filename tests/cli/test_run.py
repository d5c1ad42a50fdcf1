import json
import signal
import socket
import sys

import pytest

from orangecontrib.kiedra import Kiedra, search
from orangecontrib.kiedra.cli import main, run
from orangecontrib.kiedra.cli.options import OPTIMIZERS, parser
from orangecontrib.kiedra.resources import DOC
from tests.planted import TRUTH, planted_frame, planted_outcome, python


@pytest.fixture
def file(tmp_path):
    planted_frame().to_csv(tmp_path / "study.csv", index=False)
    return str(tmp_path / "study.csv")


def loaded_by(*arguments):
    done = python("-X", "importtime", "-m", "orangecontrib.kiedra.cli", *arguments)
    assert done.returncode == 0, done.stderr[-2000:]
    return {line.rpartition("|")[2].strip().partition(".")[0] for line in done.stderr.splitlines()}


def test_help_loads_nothing_heavy():
    assert not loaded_by("run", "--help") & {"numpy", "numba", "pandas", "Orange"}


def test_a_run_with_files_loads_neither_orange_nor_qt(file, tmp_path):
    loaded = loaded_by("run", file, "--runs", 2, "--out", tmp_path / "new" / "out")
    assert "numba" in loaded
    assert not loaded & {"Orange", "AnyQt", "PyQt5", "PyQt6"}
    assert (tmp_path / "new" / "out" / "report.html").exists()


def test_every_option_and_optimizer_is_offered_and_documented():
    kinds = [kind for kind in vars(search).values() if isinstance(kind, type)]
    names = {kind.__name__ for kind in kinds if issubclass(kind, search.Optimizer)}
    assert set(OPTIMIZERS) == names - {"Optimizer"}
    manual = (DOC / "command-line.md").read_text(encoding="utf-8")
    for option in vars(parser().parse_args(["run", "file"])).keys() - {"command", "file"}:
        assert any(f"`--{no}{option.replace('_', '-')}" in manual for no in ("", "no-"))


def test_options_reach_the_study_and_json_stands_alone(file, capsys):
    options = "--optimizer umda --runs 3 --max-order 2 --effort 2 --seed 5 --keep n1 --ignore n2"
    assert main(["run", file, "--json", "--jobs", "1", *options.split()]) == 0
    frame = planted_frame().drop(columns="n2")
    study = Kiedra(search.UMDA(), runs=3, max_order=2, effort=2, random_state=5, keep=["n1"])
    expected = study.fit(frame.drop(columns="class"), frame["class"]).findings_.to_dict()
    printed = capsys.readouterr()
    assert json.loads(printed.out) | {"notes": []} == expected | {"notes": []}
    assert "The target is class" in printed.err


def test_names_cannot_command_the_terminal(tmp_path, capsys):
    frame = planted_frame().rename(columns={"dose": "do\x1b[2Jse", "class": "cl\x9bass"})
    frame.to_csv(tmp_path / "study.csv", index=False)
    assert main(["run", str(tmp_path / "study.csv"), "--runs", "3"]) == 0
    printed = "".join(capsys.readouterr())
    assert TRUTH[1] in printed
    assert printed.replace("\n", "").isprintable()


def interrupt_next_study(monkeypatch):
    fit, sent = Kiedra.fit, []

    def interrupted_fit(self, *data, watch, **others):
        def interrupt(progress):
            if progress.run == 5 and not sent:
                sent.append(True)
                signal.raise_signal(signal.SIGINT)

        return fit(self, *data, watch=interrupt, **others)

    monkeypatch.setattr(Kiedra, "fit", interrupted_fit)


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.rglob("*.*")}


def test_ctrl_c_on_a_rerun_keeps_the_finished_study(file, tmp_path, capsys, monkeypatch):
    options = ["run", file, "--jobs", "1", "--out", str(tmp_path)]
    assert main([*options, "--runs", "2"]) == 0
    before = contents(tmp_path)
    interrupt_next_study(monkeypatch)
    assert main([*options, "--runs", "500"]) == 130
    assert contents(tmp_path) == before
    printed = capsys.readouterr()
    assert "Stopped early" in printed.out
    assert "to keep the finished study" in printed.err


@pytest.mark.parametrize("name", ["features.csv", "interactions.csv"])
@pytest.mark.parametrize("is_input", [True, False])
def test_results_never_replace_a_table(file, tmp_path, capsys, monkeypatch, name, is_input):
    planted_frame().to_csv(tmp_path / name, index=False)
    before = contents(tmp_path)
    monkeypatch.chdir(tmp_path)
    monkeypatch.delattr(Kiedra, "fit")
    assert name in refusal(capsys, "run", name if is_input else file, "--out", ".")
    assert contents(tmp_path) == before


def test_a_result_that_is_the_input_is_not_replaced(file, tmp_path, capsys):
    options = ["--runs", "2", "--out", str(tmp_path)]
    assert main(["run", file, *options]) == main(["run", file, *options]) == 0
    capsys.readouterr()
    assert "would replace" in refusal(capsys, "run", str(tmp_path / "features.csv"), *options)


def test_a_column_can_be_read_as_asked(tmp_path, capsys):
    frame = planted_frame().assign(born=[f"0{at % 9 + 1}/1{at % 3}/2001" for at in range(160)])
    frame.to_csv(path := str(tmp_path / "study.csv"), index=False)
    assert "cannot be told apart" in refusal(capsys, "run", path)
    assert "choose from numbers" in refusal(capsys, "run", path, "--read", "born=somehow")
    for remedy in ["--read", "Born=day-first"], ["--ignore", "born"]:
        assert main(["run", path, "--runs", "2", *remedy]) == 0
        assert "The classes are 'ill' (" in capsys.readouterr().out


def test_ctrl_c_keeps_the_finished_runs(file, tmp_path, capsys, monkeypatch):
    interrupt_next_study(monkeypatch)
    options = ["--runs", "500", "--jobs", "1", "--json", "--out", str(tmp_path)]
    assert main(["run", file, *options]) == 130
    findings = json.loads(capsys.readouterr().out)
    assert 5 <= len(findings["runs"]) < 500
    assert json.loads((tmp_path / "findings.json").read_text()) == findings


def test_a_terminal_gets_a_progress_bar(file, capsys, monkeypatch):
    monkeypatch.setattr(sys.stderr, "isatty", lambda: True)
    assert main(["run", file, "--runs", "2"]) == 0
    assert "% |" in capsys.readouterr().err


def refusal(capsys, *arguments):
    assert main(list(arguments)) == 1
    printed = capsys.readouterr()
    assert not printed.out
    return printed.err.splitlines()[-1]


def test_bad_input_gets_one_sentence(file, capsys):
    assert "missing.csv" in refusal(capsys, "run", "missing.csv")
    assert "outcome" in refusal(capsys, "run", file, "--target", "outcome")
    assert "dose" in refusal(capsys, "run", file, "--target", "dose", "--outcome", "classes")
    assert "height" in refusal(capsys, "run", file, "--keep", "height")


def test_a_bad_folder_is_refused_before_the_study(file, capsys, monkeypatch):
    monkeypatch.delattr(Kiedra, "fit")
    assert "give --out a writable folder" in refusal(capsys, "run", file, "--out", file)


def test_a_missing_extra_is_named(file, capsys, monkeypatch):
    monkeypatch.setitem(sys.modules, "distributed", None)
    assert "orange3-kiedra[dask]" in refusal(capsys, "run", file, "--scheduler", "unused")


def test_an_unreachable_scheduler_is_named(file, capsys, monkeypatch):
    pytest.importorskip("distributed")
    monkeypatch.setattr(run, "CONNECT_SECONDS", 1)
    with socket.socket() as reserved:  # ours, and not listening
        reserved.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{reserved.getsockname()[1]}"
        message = refusal(capsys, "run", file, "--scheduler", address)
    assert f"No Dask scheduler answers at {address}" in message


@pytest.mark.parametrize(
    ("outcome", "options"),
    [("measurement", ["--outcome", "measurement"]), ("survival", ["--time", "T", "--target", "E"])],
)
def test_other_outcomes_give_pythons_findings(outcome, options, tmp_path, capsys):
    frame, X, y = planted_outcome(outcome)
    frame.rename(columns={"time": "T", "event": "E"}).to_csv(tmp_path / "study.csv", index=False)
    assert main(["run", str(tmp_path / "study.csv"), "--runs", "2", "--json", *options]) == 0
    found, expected = json.loads(capsys.readouterr().out), Kiedra(runs=2).fit(X, y).findings_
    for key in "outcome", "signals", "held_out":
        assert found[key] == expected.to_dict()[key]
