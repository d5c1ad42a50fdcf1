"""The traps of `benchmarks.inputs`, from Python, from a file, and through Orange's File widget."""

import numpy as np
import pytest
from Orange.data import Domain, Table

from benchmarks.inputs import MARKERS, TRAPS, WILD, study, with_wild
from orangecontrib.kiedra.bridge.selection import run_study
from orangecontrib.kiedra.bridge.sources import from_file, study_tables
from orangecontrib.kiedra.data.design import Design, apply_design
from orangecontrib.kiedra.data.reading import read_table
from orangecontrib.kiedra.data.roles import split_roles
from orangecontrib.kiedra.study.recipe import Recipe
from tests.example_study import mentions

SEED = 1


@pytest.fixture
def studies(tmp_path):
    def studies(frame):
        path = tmp_path / "study.csv"
        frame.to_csv(path, index=False)
        yield study(frame)
        yield Recipe().build().fit(*split_roles(read_table(path))).findings_
        source = from_file(path)
        table = study_tables(source, apply_design(source.frame, Design()))[0]
        yield run_study(Recipe(), table).findings_
        table = Table(str(path))
        features = [each for each in table.domain.attributes if each.name != "status"]
        domain = Domain(features, table.domain["status"], table.domain.metas)
        yield run_study(Recipe(), table.transform(domain)).findings_

    return studies


@pytest.mark.parametrize("kind", TRAPS)
def test_nothing_is_found_in_a_trap(studies, kind):
    for findings in studies(TRAPS[kind](np.random.default_rng(SEED))):
        assert findings.selected == ()
        assert findings.held_out.score < 0.65
        assert any(mentions(findings, word) for word in ("group", "copies", "Left out", "Missing"))


@pytest.mark.parametrize("kind", MARKERS)
def test_a_marker_is_found_however_it_is_typed(studies, kind):
    first, *others = studies(MARKERS[kind](np.random.default_rng(SEED)))
    assert {"m", "No"} & {*first.selected}
    for findings in others:
        assert set(findings.selected) == set(first.selected)
        assert findings.held_out.score == pytest.approx(first.held_out.score, abs=0.02)


@pytest.mark.parametrize("kind", WILD)
def test_wild_cells_cost_no_more_than_empty_ones(studies, kind):
    wild, empty = with_wild(kind, np.random.default_rng(SEED))
    expected = study(empty).held_out.score
    for findings in studies(wild):
        assert findings.held_out.score == pytest.approx(expected, abs=0.03)
        assert mentions(findings, "'m'", str(WILD[kind][0]))


def test_a_real_marker_is_found_through_its_telling_gaps():
    rng = np.random.default_rng(SEED)
    frame = MARKERS["142 (H)"](rng)
    frame["m"] = frame["m"].mask((frame["status"] == "ill") & (rng.random(len(frame)) < 0.5))
    findings = study(frame)
    assert findings.selected == ("m",)
    assert mentions(findings, "Missing cells depend", "'m'", "of 'ill'")
