import json
import subprocess
import sys
from dataclasses import replace
from html.parser import HTMLParser

import networkx as nx
import pandas as pd
import pytest

from orangecontrib.kiedra.study.findings import Findings
from orangecontrib.kiedra.views.export import save_results
from tests.example_findings import AWKWARD, found, nothing, untested

pytestmark = pytest.mark.filterwarnings("ignore:Glyph")

FILES = ["findings.json", "features.csv", "interactions.csv", "network.graphml", "report.html"]


class Page(HTMLParser):
    def __init__(self, path):
        super().__init__()
        self.tags, self.links, self.text = [], [], ""
        self.feed(path.read_text(encoding="utf-8"))

    def handle_starttag(self, tag, attrs):
        self.tags.append(tag)
        self.links += [value for name, value in attrs if name in ("href", "src")]

    def handle_data(self, data):
        self.text += data


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.rglob("*.*")}


@pytest.fixture(scope="module")
def saved(tmp_path_factory):
    folder = tmp_path_factory.mktemp("results") / "new" / "folder"
    assert save_results(found(AWKWARD), folder)[:5] == [folder / name for name in FILES]
    return folder


def test_the_findings_load_again(saved):
    assert {path.name for path in saved.iterdir()} == {*FILES, "report-figures"}
    assert Findings.from_dict(json.loads((saved / FILES[0]).read_bytes())) == found(AWKWARD)


def test_a_spreadsheet_runs_nothing_and_reads_any_name(saved):
    assert (saved / "features.csv").read_bytes().startswith(b"\xef\xbb\xbf")
    features = pd.read_csv(saved / "features.csv", index_col="feature")
    assert {"'=1+1", "'@n", "'-n&", "年齢"} <= set(features.index)
    assert features.loc["<b>x</b>", "p_value"] == 1e-300
    assert features["selected"].sum() == 5
    interactions = pd.read_csv(saved / "interactions.csv")
    assert list(interactions["kind"]) == ["synergy", "synergy", "redundancy"]
    assert list(interactions["order"]) == [3, 2, 2]


def test_the_network_holds_both_layers(saved):
    graph = nx.read_graphml(saved / "network.graphml")
    assert graph.number_of_edges() == 3 + 1 + 1 + 4
    between = {edge["kind"]: edge for edge in graph["<b>x</b>"]["größe\\x07"].values()}
    assert between["synergy"]["order"] == 3
    assert "p_value" not in between["co-selection"]
    assert graph.nodes["=1+1"]["role"] == "kept"


def test_the_report_stands_alone_and_names_stay_text(saved):
    page = Page(saved / "report.html")
    assert page.tags.count("figure") == len([*saved.glob("report-figures/*.png")]) == 7
    assert all(link.startswith("data:") for link in page.links)
    assert not {"b", "script"} & set(page.tags)
    for expected in ("<b>x</b>", "was left out", "BMDA", "orange3-kiedra", "optimizer: pool"):
        assert expected in page.text
    assert "\x07" not in page.text


@pytest.mark.parametrize(
    ("findings", "expected"), [(nothing(), "Nothing was found"), (untested(), "does not test")]
)
def test_a_study_with_no_interactions_is_saved_too(findings, expected, tmp_path):
    save_results(findings, tmp_path)
    assert expected in Page(tmp_path / "report.html").text
    assert pd.read_csv(tmp_path / "interactions.csv").shape == (0, 16)


def test_a_stopped_study_does_not_replace_a_finished_one(tmp_path):
    stopped = replace(found(), settings={**found().settings, "runs": 1000})
    for findings in stopped, stopped, found():
        save_results(findings, tmp_path)
    before = contents(tmp_path)
    with pytest.raises(ValueError, match="holds a finished one"):
        save_results(stopped, tmp_path)
    assert contents(tmp_path) == before


def test_another_studys_figures_go_and_the_users_stay(tmp_path):
    save_results(replace(found(), runs=()), tmp_path)
    (tmp_path / "report-figures" / "mine.svg").touch()
    saved = {path.name for path in save_results(nothing(), tmp_path)}
    assert contents(tmp_path).keys() == saved | {"mine.svg"}
    assert "grid-1.svg" not in saved


def test_a_file_in_place_of_the_folder_gets_one_sentence(tmp_path):
    (tmp_path / "taken").touch()
    with pytest.raises(ValueError, match="choose another folder"):
        save_results(nothing(), tmp_path / "taken")


def test_saving_loads_neither_qt_nor_orange(saved, tmp_path):
    script = """if True:
        import json, sys
        from orangecontrib.kiedra.study.findings import Findings
        from orangecontrib.kiedra.views.export import save_results
        save_results(Findings.from_dict(json.load(open(sys.argv[1]))), sys.argv[2])
        print({"PyQt5", "PyQt6", "Orange", "matplotlib.pyplot"} & set(sys.modules))
    """
    command = [sys.executable, "-c", script, saved / FILES[0], tmp_path]
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    assert (done.stdout, done.stderr) == ("set()\n", "")
