"""A study's outcome as the class variables of an Orange Table, and back."""

from itertools import permutations
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from Orange.data import ContinuousVariable, DiscreteVariable, Domain, Table, Variable
from Orange.evaluation.scoring import Score

from orangecontrib.kiedra.bridge.variables import column_of
from orangecontrib.kiedra.data.class_target import MAX_NUMBERED_CLASSES
from orangecontrib.kiedra.data.description import CLASSES, KINDS, MEASUREMENT, SURVIVAL
from orangecontrib.kiedra.data.follow_up import names_a_time, names_an_event
from orangecontrib.kiedra.data.target import Target
from orangecontrib.kiedra.hazards import as_survival
from orangecontrib.kiedra.wrapper.settings import CONCORDANCE

# Keys of Variable.attributes. The second is that of Orange's Survival Analysis add-on.
OUTCOME, ENDPOINT = "kiedra_outcome", "_time_to_event_var"


def class_variables(target: Target, asked: bool) -> tuple[list[Variable], NDArray[np.float64]]:
    """Marked, so that they read as the same kind of outcome again."""
    variables, values, kind = [], [], target.description.outcome
    for name, cells in target.as_columns().items():
        if isinstance(cells.dtype, pd.CategoricalDtype):
            variables.append(DiscreteVariable(name, tuple(cells.cat.categories)))
            cells = cells.cat.codes.where(cells.notna())
        else:
            variables.append(ContinuousVariable(name))
        values.append(cells.to_numpy(float))
    if kind == SURVIVAL:
        mark_endpoints(*variables)
    elif asked or kind == MEASUREMENT:
        variables[0].attributes[OUTCOME] = kind
    return variables, np.column_stack(values)


def mark_endpoints(time: Variable, event: Variable) -> None:
    time.attributes[ENDPOINT], event.attributes[ENDPOINT] = "time", "event"


def endpoints(domain: Domain) -> tuple[Variable, Variable] | None:
    """The time and the event, if the class variables are marked as those."""
    marked = {each.attributes.get(ENDPOINT): each for each in domain.class_vars}
    return (marked["time"], marked["event"]) if marked.keys() == {"time", "event"} else None


def asked_outcome(domain: Domain) -> str | None:
    """The kind of outcome that Study Data has settled, if it has."""
    kind = domain.class_var and domain.class_var.attributes.get(OUTCOME)
    return kind if kind in KINDS else None


def declared_outcome(domain: Domain) -> str:
    """The kind of outcome that Orange's own widgets expect a model to predict."""
    if len(domain.class_vars) > 1:
        return SURVIVAL
    return CLASSES if domain.has_discrete_class else MEASUREMENT


def outcome_columns(table: Table) -> pd.Series | pd.DataFrame:
    """A study's `y`. Two class variables must be marked, or named, as a time and an event."""
    domain = table.domain
    if len(domain.class_vars) == 1:
        return column_of(table, domain.class_var)
    pair = endpoints(domain) or _named_endpoints(domain)
    if pair is None:
        found = "several targets" if domain.class_vars else "no target"
        raise ValueError(f"The data has {found}; choose one in Study Data or Select Columns.")
    return pd.concat([column_of(table, each) for each in pair], axis=1)


def _named_endpoints(domain: Domain) -> tuple[Variable, Variable] | None:
    pairs = permutations(domain.class_vars) if len(domain.class_vars) == 2 else ()
    named = ((a, b) for a, b in pairs if names_a_time(a.name) and names_an_event(b.name))
    return next(named, None)


class HarrellsC(Score):
    """Lets Test and Score judge risks, also without the Survival Analysis add-on."""

    name, long_name = "Concordance", "Concordance of risks and survival times"
    class_types = (ContinuousVariable, DiscreteVariable)

    @staticmethod
    def is_compatible(domain: Any) -> bool:
        return isinstance(domain, Domain) and endpoints(domain) is not None

    def compute_score(self, results: Any) -> list[float]:
        from orangecontrib.kiedra.wrapper.metrics import Predictions, score

        places = map(results.domain.class_vars.index, endpoints(results.domain) or ())
        time, event = results.actual[:, list(places)].T
        known = ~np.isnan(time + event)
        truth = as_survival(event[known] > 0, time[known])
        risks = (Predictions.of_numbers(line[known]) for line in results.predicted)
        return [score(CONCORDANCE, truth, each) for each in risks]


def class_labels(table: Table) -> tuple[str, ...]:
    """The values of the target, if they can be classes."""
    if (target := table.domain.class_var) is None:
        return ()
    if target.is_discrete:
        return tuple(target.values)
    values = np.unique(table.Y[~np.isnan(table.Y)])
    return tuple(f"{each:g}" for each in values) if len(values) <= MAX_NUMBERED_CLASSES else ()
