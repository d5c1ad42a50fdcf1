import base64
import json
import pickle
import re
from pathlib import Path
from xml.etree import ElementTree

import pytest
from Orange.data import Table
from Orange.widgets.data.owfile import OWFile
from orangewidget.utils.filedialogs import RecentPath

from orangecontrib.kiedra import Kiedra
from orangecontrib.kiedra.bridge.sources import SAMPLES
from orangecontrib.kiedra.bridge.tables import study_inputs
from orangecontrib.kiedra.data.simulation import Effect, simulate
from orangecontrib.kiedra.resources import examples
from tests.planted import TRUTH, kiedra, planted_frame

STUDIES = ("kiedra", "wkiera", "five-way", "measurement", "survival", "genome")


def findings_of(*arguments):
    done = kiedra(*arguments, "--json")
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout)


def edited(tmp_path, change, example="kiedra"):
    tree = ElementTree.parse(examples()[example])
    change(tree.getroot())
    tree.write(tmp_path / "edited.ows")
    return tmp_path / "edited.ows"


def settings_of(root, title):
    node = root.find(f"nodes/node[@title='{title}']")
    return root.find(f"node_properties/properties[@node_id='{node.get('id')}']")


def test_the_canvas_python_and_the_command_line_agree():
    chain = findings_of("workflow", "kiedra")
    assert "thal" in chain["selected"]
    assert findings_of("run", SAMPLES / "heart_disease.tab") == chain
    inputs = study_inputs(Table("heart_disease"))
    direct = Kiedra().fit(inputs.X, inputs.y).findings_.to_dict()
    assert direct | {"notes": []} == chain | {"notes": []}


def test_a_workflow_saved_by_version_0_1_keeps_its_settings():
    findings = findings_of("workflow", Path(__file__).parents[1] / "saved" / "workflow-0.1.ows")
    assert (findings["seed"], len(findings["runs"])) == (7, 3)
    assert findings["held_out"]["metric"] == "roc_auc"
    assert findings["model"]["kernel"] == "linear"


def test_wkiera():
    assert findings_of("workflow", "wkiera")["method"] == "wKiera"


def test_five_way_finds_the_simulated_truth():
    (truth,) = simulate([Effect(5)], rows=3000, features=100).truth
    assert set(findings_of("workflow", "five-way")["selected"]) == set(truth)


@pytest.mark.parametrize("outcome", ["measurement", "survival"])
def test_the_other_outcomes_find_a_snp_and_a_pair(outcome):
    findings = findings_of("workflow", outcome)
    assert findings["outcome"] == outcome
    assert sorted(len(signal["features"]) for signal in findings["signals"]) == [1, 2]


@pytest.mark.parametrize("name", sorted(examples().keys() - STUDIES))
def test_comparisons_print_their_summary(name):
    done = kiedra("workflow", name)
    assert (done.returncode, done.stderr) == (0, "")
    assert re.search(r"Optimizer +BMDA +UMDA", done.stdout)
    assert re.search(r"Fitness +\d", done.stdout)


def test_examples_hold_only_literal_settings():
    for path in examples().values():
        assert {p.get("format") for p in ElementTree.parse(path).iter("properties")} == {"literal"}


def test_pickled_code_is_never_run(tmp_path):
    class Touch:
        def __reduce__(self):
            return Path.touch, (tmp_path / "touched",)

    def pickled(root):
        for title in ("Relevance Rank", "Study Data"):
            settings_of(root, title).set("format", "pickle")
            settings_of(root, title).text = base64.b64encode(pickle.dumps(Touch())).decode()

    done = kiedra("workflow", edited(tmp_path, pickled))
    assert done.returncode == 1
    assert "The settings of Study Data are pickled" in done.stderr
    assert not (tmp_path / "touched").exists()


def with_widget(tmp_path, widget, settings):
    """The paper's workflow with one of Orange's widgets in place of Study Data."""

    def change(root):
        stored = settings_of(root, "Study Data")
        stored.set("format", "pickle")
        stored.text = base64.b64encode(pickle.dumps(settings)).decode()
        root.find("nodes/node").set("qualified_name", f"Orange.widgets.data.{widget}")

    return edited(tmp_path, change)


def test_a_file_widget_feeds_a_workflow_with_the_roles_chosen_in_it(tmp_path, qtbot):
    # Long enough that File would wait for a click on Reload.
    frame = planted_frame().assign(
        seen="2020-01-31", remark=[f"{at}{'x' * 70_000}" for at in range(160)]
    )
    frame.to_csv(path := tmp_path / "study.csv", index=False)
    widget = OWFile()
    widget.add_path(str(path))
    widget.load_data()
    model = widget.domain_editor.model()
    model.setData(model.index(list(frame).index("class"), 2), "target")
    widget.apply_domain_edit()
    saved = widget.settingsHandler.pack_data(widget)
    assert b"TimeVariable" in pickle.dumps(saved)
    assert set(
        findings_of("workflow", with_widget(tmp_path, "owfile.OWFile", saved))["selected"]
    ) == set(TRUTH)


def test_a_file_widgets_settings_run_no_code(tmp_path):
    class Touch:
        def __reduce__(self):
            return Path.touch, (tmp_path / "touched",)

    (tmp_path / "a.csv").write_text(f"open({str(tmp_path / 'touched')!r}, 'w')")
    (tmp_path / "a.pkl").write_bytes(pickle.dumps(Touch()))
    for name, reader, message in ("a.csv", "runpy.run_path", "reader"), ("a.pkl", None, "pickled"):
        paths = [RecentPath(str(tmp_path / name), None, None, file_format=reader)]
        done = kiedra("workflow", with_widget(tmp_path, "owfile.OWFile", {"recent_paths": paths}))
        assert done.returncode == 1
        assert message in done.stderr
        assert not (tmp_path / "touched").exists()


def test_a_script_runs_only_if_that_is_allowed(tmp_path):
    def with_script(root):
        script = f"open({str(tmp_path / 'touched')!r}, 'w').close()"
        settings_of(root, "Relevance Rank").text = repr({"scriptText": script, "__version__": 2})
        node = root.find("nodes/node[@title='Relevance Rank']")
        node.set("qualified_name", "Orange.widgets.data.owpythonscript.OWPythonScript")
        root.find(f"links/link[@sink_node_id='{node.get('id')}']").set("sink_channel", "Object")

    path = edited(tmp_path, with_script)
    done = kiedra("workflow", path)
    assert (done.returncode, "--allow-code" in done.stderr) == (1, True)
    assert not (tmp_path / "touched").exists()
    kiedra("workflow", path, "--allow-code")
    assert (tmp_path / "touched").exists()


def test_a_widget_error_fails_the_command(tmp_path):
    def no_time(root):
        settings_of(root, "Study Data").text = repr(
            {"path": "housing.tab", "outcome": "survival", "__version__": 1}
        )

    done = kiedra("workflow", edited(tmp_path, no_time), "--json")
    assert (done.returncode, done.stdout) == (1, "")
    assert re.fullmatch(r"Study Data: Survival needs .*\n", done.stderr)


def test_other_files_are_refused():
    done = kiedra("workflow", SAMPLES / "iris.tab")
    assert done.returncode == 1
    assert re.fullmatch(r"kiedra: iris.tab is not a readable workflow.*\n", done.stderr)


def test_a_workflow_saves_its_results_and_a_model_that_predicts(tmp_path):
    printed = findings_of("workflow", "kiedra", "--out", tmp_path)
    assert json.loads((tmp_path / "findings.json").read_text()) == printed
    assert "heart_disease" in (tmp_path / "report.html").read_text(encoding="utf-8")
    done = kiedra("predict", tmp_path, Table("heart_disease").__file__)
    assert len(done.stdout.splitlines()) == 304
    assert "no test of it: 303 rows" in done.stderr
