"""Which kind of outcome a table has, and the guards for a measurement and for survival."""

import numpy as np
import pandas as pd
import pytest
from sksurv.util import Surv

from orangecontrib.kiedra.data.columns import clean_frame
from orangecontrib.kiedra.data.preparation import prepare
from orangecontrib.kiedra.data.roles import split_roles
from tests.example_study import mentions

RNG = np.random.default_rng(0)
X = pd.DataFrame(RNG.normal(size=(120, 4)), columns=list("abcd"))
VALUE = pd.Series(RNG.normal(120, 15, 120).round(1), name="bp")
TIME, EVENT = RNG.exponential(500, 120).round(), (RNG.random(120) < 0.6).astype(int)


def opened(frame, *roles, outcome=None, **options):
    split = split_roles(clean_frame(frame), *roles, outcome=outcome, **options)
    return prepare(*split, outcome=outcome)


def used(data):
    return [data.names[at] for at in data.candidates]


@pytest.mark.parametrize(
    ("y", "asked", "kind", "printed"),
    [
        (np.arange(120) % 2, None, "classes", False),
        (np.arange(120) % 7, None, "classes", True),
        (np.arange(120) % 7, "measurement", "measurement", False),
        (np.arange(120) % 21, None, "measurement", True),
        (np.arange(120) % 21, "classes", "classes", False),
        (pd.Categorical(np.arange(120) % 21), None, "classes", False),
        (np.arange(120) % 6 / 4, None, "measurement", False),
    ],
)
def test_numbers_are_read_by_a_rule_that_is_printed_and_can_be_overruled(y, asked, kind, printed):
    data = prepare(X, y, outcome=asked)
    assert data.target.description.outcome == kind
    assert mentions(data, "up to 20 are read as classes") == printed


def test_a_measurement_as_people_type_it():
    typed = VALUE.map("{} mmHg".format).str.replace(".", ",")
    typed[:4] = "n/a", "-999", "", "13000 mmHg"
    data = prepare(X, typed)
    assert data.target.truth.tolist() == [VALUE[4:].max(), *VALUE[4:]]
    assert mentions(data, "code for missing", "-999")
    assert mentions(data, "capped", "13000")


def test_what_restates_a_measurement_is_left_out_or_named():
    strong = VALUE + RNG.normal(0, 5, 120)
    extra = {"kPa": VALUE / 7.5, "log": -np.log(VALUE).round(2), "high": VALUE > 130, "m": strong}
    data = prepare(X.assign(**extra, near=VALUE + RNG.normal(0, 0.7, 120)), VALUE)
    assert used(data) == [*"abcd", "high", "m", "near"]
    assert mentions(data, "cut from", "'high'")
    assert mentions(data, "almost copies", "'near'")
    assert not mentions(data, "'m'")


def test_patients_and_telling_gaps_are_found_for_a_measurement():
    y = np.repeat(VALUE[:40].to_numpy(), 3)
    frame = X.assign(who=[f"p{at // 3}" for at in range(120)], a=X["a"].mask(y > 125))
    data = prepare(frame, y)
    assert (data.units.max(), data.telling_gaps) == (39, {0})


@pytest.mark.parametrize(
    ("time", "event", "cells"),
    [
        ("time", "event", (0, 1)),
        ("time", "status", (1, 2)),
        ("Time (days)", "DEATH_EVENT", (False, True)),
        ("futime", "fustat", (0, 1)),
        ("OS_MONTHS", "OS_STATUS", ("0:LIVING", "1:DECEASED")),
        ("OS.time", "OS", (0, 1)),
        ("Follow-up months", "Relapse", ("No", "Yes")),
        ("survival_days", "vital status", ("Alive", "Dead")),
        ("time to death", "censored", (1, 0)),
        ("time", "died", ("", "x")),
    ],
)
def test_a_time_beside_an_event_is_survival_by_any_way_in(time, event, cells):
    frame = pd.concat([pd.DataFrame({time: TIME, event: np.array(cells)[EVENT]}), X], axis=1)
    for data in (
        opened(frame),
        opened(frame, time),
        opened(frame, event, time=time),
        prepare(frame.drop(columns=event), frame[event]),
        prepare(frame.drop(columns=time), frame[time]),
        prepare(X, frame[[event, time]]),
        prepare(frame, frame[[time, event]]),
    ):
        assert data.target.truth.tolist() == Surv.from_arrays(EVENT, TIME).tolist()
        assert used(data) == list("abcd")
        assert mentions(data, "Read as survival", time)


@pytest.mark.parametrize(("time", "event"), [("mi_time", "mi_event"), ("Days to MI", "MI")])
def test_a_time_that_is_named_after_its_event(time, event):
    frame = X.assign(**{time: TIME, event: EVENT, "time to surgery": VALUE})
    for data in opened(frame, event), prepare(frame.drop(columns=time), frame[time]):
        assert (data.target.time, used(data)) == (time, [*"abcd", "time to surgery"])


def test_other_endpoints_and_copies_are_no_features():
    frame = X.assign(os_time=TIME, os_event=EVENT, pfs_time=TIME * RNG.random(120))
    frame = frame.assign(pfs_event=EVENT | (X["a"] > 1), years=TIME / 365, fate=1 - EVENT)
    data = opened(frame, "os_event")
    assert (data.target.time, used(data)) == ("os_time", list("abcd"))


def test_a_time_that_is_no_follow_up_stays_a_feature():
    for frame in (
        X.assign(time=TIME, status=np.array(["ill", "well"])[EVENT]),
        X.assign(time=np.arange(120) % 4, status=EVENT),
        X.assign(time=TIME, diagnosis=EVENT),
    ):
        data = opened(frame)
        assert (data.target.description.outcome, used(data)) == ("classes", [*"abcd", "time"])
    assert "prothrombin time" in used(opened(X.assign(**{"prothrombin time": TIME}, dead=EVENT)))


def test_a_follow_up_time_is_no_feature_for_another_target_either():
    assert used(opened(X.assign(time=TIME, event=EVENT, bp=VALUE), "bp")) == [*"abcd", "event"]


def test_an_event_can_be_studied_as_classes_without_its_time():
    data = opened(X.assign(time=TIME, event=EVENT), "event", outcome="classes")
    assert (data.target.description.outcome, used(data)) == ("classes", list("abcd"))


@pytest.mark.parametrize(
    ("columns", "cause"),
    [
        ({"time": np.r_[-3, TIME[1:]], "event": EVENT}, "negative in 1 row, such as -3 in row 1"),
        ({"time": TIME, "event": 0}, "marks no events"),
        ({"time": TIME, "event": np.arange(120) < 3}, "3 independent events"),
        ({"time": TIME, "status": np.arange(120) % 3}, "has 3 different values"),
        ({"time": TIME, "cens": EVENT}, "does not say which"),
        ({"time": pd.date_range("2020", periods=120), "event": EVENT}, "holds dates"),
        ({"days to death": TIME, "days to last followup": TIME[::-1], "status": EVENT}, "any of"),
    ],
)
def test_bad_survival_names_its_cause(columns, cause):
    with pytest.raises(ValueError, match=cause):
        opened(X.assign(**columns))


@pytest.mark.parametrize(
    ("y", "outcome", "cause"),
    [
        (VALUE, "survival", "needs a follow-up time"),
        (VALUE, "regression", "no outcome 'regression'"),
        (np.array(["ill", "well"])[EVENT], "measurement", "no numbers"),
        (np.ones(120), "measurement", "one value"),
        (pd.Series(range(120), name="patient id"), None, "identifier"),
        (Surv.from_arrays(EVENT, TIME), "classes", "give no time"),
    ],
)
def test_a_target_that_is_not_what_was_asked_is_refused(y, outcome, cause):
    with pytest.raises(ValueError, match=cause):
        prepare(X, y, outcome=outcome)


def test_rows_that_lack_a_time_or_an_event_are_left_out():
    y = pd.DataFrame({"t": np.r_[np.nan, TIME[1:]], "e": np.r_[EVENT[:-1], np.nan]})
    assert prepare(X, y).rows.tolist() == list(range(1, 119))


@pytest.mark.parametrize("spell", [str, "K{}".format])
def test_visits_that_look_alike_are_grouped_though_their_outcome_varies(spell):
    rng = np.random.default_rng(0)
    patient = rng.permutation(np.repeat(np.arange(30), 4))
    y, who = rng.normal(size=30)[patient] + 2 * rng.normal(size=120), list(map(spell, patient))
    assert prepare((X.iloc[patient] + 0.5 * X.to_numpy()).assign(who=who), y).units.max() == 29
    assert prepare(X.assign(who=who), y).units is None


@pytest.mark.parametrize(("ours", "theirs"), [(0, 1), (1, 0), (1, 1)])
def test_another_cohort_may_code_its_events_otherwise(ours, theirs):
    study, cohort = (pd.DataFrame({"time": TIME, "status": EVENT + low}) for low in (ours, theirs))
    target = prepare(X, study).target
    assert target.further(cohort, X).truth.tolist() == target.truth.tolist()
