"""Orange Tables to and from DataFrames; roles and notes travel with the Table."""

from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from Orange.data import ContinuousVariable, DiscreteVariable, Domain, Table, Variable
from scipy import sparse

from orangecontrib.kiedra.data.cells import SECONDS_PER_DAY, is_number, read_column
from orangecontrib.kiedra.data.columns import (
    blocks,
    categorical,
    derived,
    noted,
    unique_names,
    with_columns,
)
from orangecontrib.kiedra.data.design import GROUP, IGNORED, KEPT
from orangecontrib.kiedra.data.limits import check_size
from orangecontrib.kiedra.data.roles import Roles
from orangecontrib.kiedra.data.target import read_target
from orangecontrib.kiedra.data.wording import Remarks

ROLE = "kiedra"  # a key of Variable.attributes
NOTES = "kiedra notes"  # a key of Table.attributes


class StudyInputs(NamedTuple):
    X: pd.DataFrame
    y: pd.Series
    groups: pd.Series | None
    keep: tuple[str, ...]


def to_table(
    frame: pd.DataFrame,
    target: str,
    group: str | None = None,
    keep: Iterable[str] = (),
    ignore: Iterable[str] = (),
) -> Table:
    """Make a Table whose metas are the group and the ignored columns."""
    ignored = {*ignore, *frame.attrs.get("ignore", ())} - {target, group}
    roles = Roles(target, group, tuple(name for name in frame.columns if name in ignored), ())
    remarks = Remarks()
    attributes, X = _variables(roles.features(frame), remarks)
    metas, meta_values = _variables(frame[[group, *roles.ignored][group is None :]], Remarks())
    class_var, y, target_notes = _class_variable(frame[target])
    kept = set(keep)
    for variable in attributes:
        if variable.name in kept:
            variable.attributes[ROLE] = KEPT
    for variable in metas:
        variable.attributes[ROLE] = GROUP if variable.name == group else IGNORED
    table = Table.from_numpy(Domain(attributes, class_var, metas), X, y, meta_values)
    table.attributes[NOTES] = [*frame.attrs.get("notes", ()), *target_notes, *remarks.notes()]
    return table


def _variables(frame: pd.DataFrame, remarks: Remarks) -> tuple[list[Variable], NDArray[np.float64]]:
    names = unique_names(frame.columns)[0]
    variables: list[Variable] = []
    values = np.empty(frame.shape)
    for block in blocks(frame, names, remarks):
        values[:, block.columns] = block.values
        if block.categories is None:
            variables += map(ContinuousVariable, names[block.columns])
        else:
            variables.append(DiscreteVariable(names[block.columns.start], block.categories))
    return variables, values


def _class_variable(cells: pd.Series) -> tuple[Variable, NDArray[np.float64], list[str]]:
    try:
        target = read_target(cells, len(cells))
    except ValueError:
        # Other widgets can use a measured target; ours refuse it when they get it.
        variables, values = _variables(cells.to_frame(), Remarks())
        return variables[0], values[:, 0], []
    y = np.where(target.labels < 0, np.nan, target.labels)
    return DiscreteVariable(target.name, target.classes), y, target.notes


def study_inputs(table: Table) -> StudyInputs:
    """What `prepare` needs from a Table; raises ValueError unless its target holds classes."""
    if len(table.domain.class_vars) != 1:
        found = "several targets" if table.domain.class_vars else "no target"
        raise ValueError(f"The data has {found}; choose one in Study Data or Select Columns.")
    y = _column(table, table.domain.class_var)
    read_target(y, len(y))
    groups = [_column(table, each) for each in _with_role(table.domain.metas, GROUP)]
    keep = tuple(each.name for each in _with_role(table.domain.attributes, KEPT))
    return StudyInputs(features_frame(table), y, groups[0] if groups else None, keep)


def features_frame(table: Table) -> pd.DataFrame:
    """The features, followed by the columns of numbers that Orange's loader took for text."""
    return _beside(_attributes_frame(table), [_column(table, each) for each in _misread(table)])


def whole_frame(table: Table) -> pd.DataFrame:
    """Every column, with the Table's roles in `attrs`: target, group, keep and ignore."""
    domain = table.domain
    others = [*domain.metas, *domain.class_vars]
    frame = _beside(_attributes_frame(table), [_column(table, each) for each in others])
    misread = _misread(table)
    unused = [*(each for each in domain.metas if each not in misread), *domain.class_vars[1:]]
    frame.attrs["ignore"] = [each.name for each in unused]
    frame.attrs["keep"] = [each.name for each in _with_role(domain.attributes, KEPT)]
    for key, variables in ("target", domain.class_vars), ("group", _with_role(domain.metas, GROUP)):
        if variables:
            frame.attrs[key] = variables[0].name
    return frame


def with_features(table: Table, names: Iterable[str]) -> Table:
    """The Table with only those of these features that it has, its target and its metas."""
    domain = table.domain
    attributes = {each.name: each for each in domain.attributes}
    wanted = dict.fromkeys(names)
    unwanted = [each for each in _misread(table) if each.name not in wanted]
    chosen = [attributes[name] for name in wanted if name in attributes]
    metas = [each for each in domain.metas if each not in unwanted]
    return table.transform(Domain(chosen, domain.class_vars, metas))


def _with_role(variables: Sequence[Variable], role: str) -> list[Variable]:
    return [each for each in variables if each.attributes.get(ROLE) == role]


def _misread(table: Table) -> list[Variable]:
    """Text metas that are numbers but for cells such as ``N/A`` or ``1,5``."""
    found = []
    for variable in table.domain.metas:
        if variable.is_string and ROLE not in variable.attributes:
            cells = _column(table, variable)
            plain = all(is_number(str(cell)) for cell in cells.dropna().unique() if cell)
            if not plain and read_column(cells).categories is None:
                found.append(variable)
    return found


def _attributes_frame(table: Table) -> pd.DataFrame:
    check_size(*table.X.shape)
    variables = table.domain.attributes
    X = table.X.astype(np.float32).toarray() if sparse.issparse(table.X) else table.X
    frame = pd.DataFrame(X, columns=[each.name for each in variables], copy=False)
    coded = [at for at, each in enumerate(variables) if each.is_discrete or each.is_time]
    decoded = pd.DataFrame({at: _decoded(X[:, at], variables[at]) for at in coded})
    frame = with_columns(frame, np.array(coded, dtype=np.intp), decoded)
    return noted(frame, *table.attributes.get(NOTES, ()))


def _beside(frame: pd.DataFrame, columns: list[pd.Series]) -> pd.DataFrame:
    return derived(pd.concat([frame, *columns], axis=1, copy=False), frame) if columns else frame


def _column(table: Table, variable: Variable) -> pd.Series:
    return pd.Series(_decoded(table.get_column(variable), variable), name=variable.name)


def _decoded(values: NDArray[Any], variable: Variable) -> Any:
    if variable.is_time:
        return values / SECONDS_PER_DAY
    if not variable.is_discrete:
        return values
    if len(variable.values) <= 2 and all(map(is_number, variable.values)):
        # As `read_column` would decide, but fast enough for thousands of two-valued SNPs.
        numbers = np.array([*map(float, variable.values), np.nan])
        return numbers[np.where(np.isnan(values), -1, values).astype(int)]
    return categorical(values, variable.values)
