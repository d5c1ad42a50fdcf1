"""Orange Tables to and from DataFrames; roles and notes travel with the Table."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from Orange.data import (
    ContinuousVariable,
    DiscreteVariable,
    Domain,
    StringVariable,
    Table,
    Variable,
)
from scipy import sparse

from orangecontrib.kiedra.bridge.snps import with_snps
from orangecontrib.kiedra.bridge.targets import (
    asked_outcome,
    class_variables,
    endpoints,
    outcome_columns,
)
from orangecontrib.kiedra.bridge.variables import column_of, decoded
from orangecontrib.kiedra.data.cells import is_number
from orangecontrib.kiedra.data.columns import (
    blocks,
    categorical,
    clean_frame,
    derived,
    noted,
    with_columns,
    without,
)
from orangecontrib.kiedra.data.design import FEATURE, GROUP, IGNORED, KEPT
from orangecontrib.kiedra.data.formats import LABELS, TICKS, formats_of, second_name
from orangecontrib.kiedra.data.inference import read_column
from orangecontrib.kiedra.data.limits import check_size
from orangecontrib.kiedra.data.on_disk import ON_DISK
from orangecontrib.kiedra.data.outcomes import read_target
from orangecontrib.kiedra.data.patients import TAKEN_AS_GROUP
from orangecontrib.kiedra.data.roles import patient_among
from orangecontrib.kiedra.data.variants import variants_of, with_variants
from orangecontrib.kiedra.data.wording import IGNORED_WEIGHTS, Remarks, listed

ROLE = "kiedra"  # a key of Variable.attributes
# Keys of Table.attributes.
NOTES, FORMATS, VARIANTS = "kiedra notes", "kiedra formats", "kiedra variants"


class StudyInputs(NamedTuple):
    X: pd.DataFrame
    y: pd.Series | pd.DataFrame
    groups: pd.Series | None
    keep: tuple[str, ...]
    outcome: str | None

    def kind(self) -> str:
        """The kind of outcome that a study will read."""
        spared = {*self.keep, *self.X.attrs["trusted"]}
        return read_target(self.y, self.X, self.outcome, spared).description.outcome


def to_table(
    frame: pd.DataFrame,
    target: str,
    group: str | None = None,
    keep: Iterable[str] = (),
    ignore: Iterable[str] = (),
    time: str | None = None,
    outcome: str | None = None,
) -> Table:
    """Make a Table whose metas are the group and the ignored columns."""
    names = [target] if time is None else [time, target]
    class_vars, y, target_notes = _class_variables(derived(frame[names], frame), outcome)
    frame = clean_frame(without(frame, names))
    ignored = {*ignore, *frame.attrs.get("ignore", ())} - {group}
    others = [*([] if group is None else [group]), *frame.columns[frame.columns.isin(ignored)]]
    others = [name for name in others if name != ON_DISK]
    attributes, X = _variables(without(frame, [*others, ON_DISK]))
    metas, meta_values = _variables(derived(frame[others], frame))
    roles = dict.fromkeys(frame.attrs.get("trusted", ()), FEATURE) | dict.fromkeys(keep, KEPT)
    for variable in attributes:
        if variable.name in roles:
            variable.attributes[ROLE] = roles[variable.name]
    for variable in metas:
        variable.attributes[ROLE] = GROUP if variable.name == group else IGNORED
    if ON_DISK in frame.columns and ON_DISK not in ignored:
        metas.append(StringVariable(ON_DISK))
        metas[-1].attributes[ROLE] = FEATURE
        meta_values = np.column_stack([meta_values, frame[ON_DISK].to_numpy(object)])
    table = Table.from_numpy(Domain(attributes, class_vars, metas), X, y, meta_values)
    table.attributes[NOTES] = [*frame.attrs["notes"], *target_notes]
    for key, name in (FORMATS, "formats"), (VARIANTS, "variants"):
        if name in frame.attrs:
            table.attributes[key] = frame.attrs[name]
    return table


def _variables(frame: pd.DataFrame) -> tuple[list[Variable], NDArray[np.float64]]:
    names = tuple(frame.columns)
    variables: list[Variable] = []
    values = np.empty(frame.shape)
    for block in blocks(frame, names, Remarks()):
        values[:, block.columns] = block.values
        if block.categories is None:
            variables += map(ContinuousVariable, names[block.columns])
        else:
            variables.append(DiscreteVariable(names[block.columns.start], block.categories))
    return variables, values


def _class_variables(
    columns: pd.DataFrame, outcome: str | None
) -> tuple[list[Variable], NDArray[np.float64], Sequence[str]]:
    try:
        target = read_target(columns, derived(columns[[]], columns), outcome)
    except ValueError:
        # Other widgets may have a use for such a target; ours refuse it when they get it.
        return *_variables(columns), ()
    return *class_variables(target, asked=outcome is not None), target.notes


def study_inputs(table: Table) -> StudyInputs:
    """What `prepare` needs from a Table; raises ValueError unless it has a target."""
    y, outcome = outcome_columns(table), asked_outcome(table.domain)
    X = features_frame(table)
    groups = next((column_of(table, each) for each in _with_role(table.domain.metas, GROUP)), None)
    if groups is None and (metas := [each for each in _plain_metas(table) if each.name not in X]):
        frame = _beside(X, [*(column_of(table, each) for each in metas)])
        if name := patient_among(frame, [each.name for each in metas], y, outcome):
            groups = frame[name]
            noted(X, f"{TAKEN_AS_GROUP}: {listed([name])}.")
    X.index = pd.Index(table.ids)  # by which a test table's rows are known again
    return StudyInputs(X, y, groups, tuple(X.attrs["keep"]), outcome)


def features_frame(table: Table) -> pd.DataFrame:
    """The features, followed by those that Orange holds among the metas."""
    texts = [column_of(table, each) for each in _text_features(table)]
    return _beside(_attributes_frame(table), texts)


def whole_frame(table: Table) -> pd.DataFrame:
    """Every column, with the Table's roles in `attrs`, as a file's reader gives them."""
    domain = table.domain
    others = [*domain.metas, *domain.class_vars]
    frame = _beside(_attributes_frame(table), [column_of(table, each) for each in others])
    texts = _text_features(table)
    unused = [*(each for each in domain.metas if each not in texts), *domain.class_vars[1:]]
    frame.attrs["ignore"] = [each.name for each in unused]
    frame.attrs["metas"] = [each.name for each in _plain_metas(table) if each not in texts]
    for key, variables in ("target", domain.class_vars), ("group", _with_role(domain.metas, GROUP)):
        if variables:
            frame.attrs[key] = variables[0].name
    if pair := endpoints(domain):
        frame.attrs["time"], frame.attrs["target"] = (each.name for each in pair)
        frame.attrs["ignore"].remove(domain.class_vars[1].name)
    frame.attrs["outcome"] = asked_outcome(domain)
    return frame


def with_features(table: Table, names: Iterable[str]) -> Table:
    """The Table with only those of these features that it has, its target and its metas."""
    names = list(names)
    table, snps = with_snps(table, [name for name in names if name not in table.domain])
    domain = table.domain
    attributes = {each.name: each for each in domain.attributes}
    wanted = dict.fromkeys(n if n in attributes else source_in(domain, n) for n in names)
    unwanted = [each for each in _text_features(table) if each.name not in {*wanted} - {ON_DISK}]
    chosen = [attributes[name] for name in wanted if name in attributes]
    metas = [each for each in domain.metas if each not in unwanted]
    chosen_table = table.transform(Domain(chosen, domain.class_vars, metas))
    if snps:
        known = pd.DataFrame()
        known.attrs["variants"] = table.attributes.get(VARIANTS, "{}")
        with_variants(known, variants_of(known) | snps)
        chosen_table.attributes = {**table.attributes, VARIANTS: known.attrs["variants"]}
    return chosen_table


def source_in(domain: Domain, feature: str) -> str:
    """The column that holds a feature: its own, one with cells such as ``120/80``, or `ON_DISK`."""
    source = feature if feature in domain else feature.removesuffix(second_name(""))
    return ON_DISK if source not in domain and ON_DISK in domain else source


def _with_role(variables: Sequence[Variable], role: str) -> list[Variable]:
    return [each for each in variables if each.attributes.get(ROLE) == role]


def _plain_metas(table: Table) -> list[Variable]:
    return [each for each in table.domain.metas if ROLE not in each.attributes]


def _text_features(table: Table) -> list[Variable]:
    """SNPs on disk, and text metas that are numbers but for cells such as ``N/A`` or ``1,5``."""
    found = [each for each in table.domain.metas if each.name == ON_DISK]
    for variable in _plain_metas(table):
        if variable.is_string and variable.name != ON_DISK:
            cells = column_of(table, variable)
            plain = all(is_number(str(cell)) for cell in cells.dropna().unique() if cell)
            if not plain and read_column(cells).format.kind not in (LABELS, TICKS):
                found.append(variable)
    return found


def _attributes_frame(table: Table) -> pd.DataFrame:
    check_size(*table.X.shape)
    variables = table.domain.attributes
    X = table.X.astype(np.float32).toarray() if sparse.issparse(table.X) else table.X
    frame = pd.DataFrame(X, columns=[each.name for each in variables], copy=False)
    frame.attrs = {
        "keep": [each.name for each in _with_role(variables, KEPT)],
        "trusted": [each.name for each in _with_role(variables, FEATURE)],
        "formats": table.attributes.get(FORMATS, "{}"),
        "variants": table.attributes.get(VARIANTS, "{}"),
    }
    coded = [at for at, each in enumerate(variables) if each.is_discrete or each.is_time]
    columns = {at: decoded(X[:, at], variables[at]) for at in coded}
    chosen = {name for name, format in formats_of(frame).items() if format.chosen}
    for at in (at for at in coded if variables[at].name in chosen and variables[at].is_discrete):
        columns[at] = categorical(X[:, at], variables[at].values)
    frame = with_columns(frame, np.array(coded, dtype=np.intp), pd.DataFrame(columns))
    weighted = table.has_weights() and np.ptp(table.W) > 0
    return noted(frame, *table.attributes.get(NOTES, ()), *([IGNORED_WEIGHTS] if weighted else []))


def _beside(frame: pd.DataFrame, columns: list[pd.Series]) -> pd.DataFrame:
    return derived(pd.concat([frame, *columns], axis=1), frame) if columns else frame
