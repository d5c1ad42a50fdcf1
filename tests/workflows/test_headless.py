import base64
import json
import pickle
import re
from pathlib import Path
from xml.etree import ElementTree

import pytest
from Orange.data import Table
from orangewidget.utils.filedialogs import RecentPath

from orangecontrib.kiedra import Kiedra
from orangecontrib.kiedra.bridge.sources import SAMPLES
from orangecontrib.kiedra.bridge.tables import study_inputs
from orangecontrib.kiedra.data.simulation import Effect, simulate
from orangecontrib.kiedra.resources import examples
from tests.planted import kiedra

STUDIES = ("kiedra", "wkiera", "five-way")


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


def test_oranges_file_widget_can_feed_a_workflow(tmp_path):
    def with_file(root):
        paths = [RecentPath("", "sample-datasets", "iris.tab")]
        stored = pickle.dumps({"recent_paths": paths, "__version__": 1})
        settings_of(root, "Study Data").set("format", "pickle")
        settings_of(root, "Study Data").text = base64.b64encode(stored).decode()
        root.find("nodes/node").set("qualified_name", "Orange.widgets.data.owfile.OWFile")

    assert findings_of("workflow", edited(tmp_path, with_file))["target"] == "iris"


def test_a_widget_error_fails_the_command(tmp_path):
    def measured_target(root):
        settings_of(root, "Study Data").text = repr({"path": "housing.tab", "__version__": 1})

    done = kiedra("workflow", edited(tmp_path, measured_target), "--json")
    assert (done.returncode, done.stdout) == (1, "")
    assert re.fullmatch(r"Study Data: .*MEDV.*\n", done.stderr)


def test_other_files_are_refused():
    done = kiedra("workflow", SAMPLES / "iris.tab")
    assert done.returncode == 1
    assert re.fullmatch(r"kiedra: iris.tab is not a readable workflow.*\n", done.stderr)
