"""New rows through the transformations that training rows had, as Orange's models do it."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from Orange.data import Domain, Table, Variable

from orangecontrib.kiedra.bridge.variables import column_of
from orangecontrib.kiedra.data.cells import match_labels


def domain_of(
    features: Iterable[Variable],
    class_var: Variable | Sequence[Variable] | None = None,
    metas: Iterable[Variable] = (),
) -> Domain:
    """Orange holds text among the metas, and takes numbers with cells such as N/A for text."""
    features = list(features)
    text = [variable for variable in features if variable.is_string]
    numbers = [variable for variable in features if not variable.is_string]
    return Domain(numbers, class_var, [*text, *metas])


def counterparts(variables: Iterable[Variable], table: Table) -> list[Variable | None]:
    """For each, itself if `table` lets it be computed, and else the table's column of its name.

    The table's own variable is kept, since another cohort may give a column another type.
    """
    variables = list(variables)
    derived = [each for each in variables if each.compute_value is not None and each.is_primitive()]
    values = table.transform(Domain(derived)).X if derived else np.empty((0, 0))
    filled = ~np.isnan(values.toarray() if hasattr(values, "toarray") else values).all(axis=0)
    computed = {derived[at].name for at in np.flatnonzero(filled)}
    own = {each.name: each for each in (*table.domain.variables, *table.domain.metas)}
    return [
        each
        if each.name in computed
        else own.get(each.name, None if each.compute_value is None else each)
        for each in variables
    ]


def transformed_like(training: Domain, table: Table) -> Table:
    """`table` with the columns that `training` computes, in place of any of their names."""
    derived = [each for each in training.variables if each.compute_value is not None]
    found = {each.name: each for each in counterparts(derived, table) if each is not None}
    if not found:
        return table
    domain = table.domain
    computed = [found.pop(each.name) for each in training.class_vars if each.name in found]
    target = computed if len(computed) == len(training.class_vars) else domain.class_vars
    taken = {*found, *(each.name for each in target)}
    attributes, metas = (
        [each for each in part if each.name not in taken]
        for part in (domain.attributes, domain.metas)
    )
    return table.transform(domain_of([*attributes, *found.values()], target, metas))


@dataclass(frozen=True)
class _Recoded:
    """Computes `source`, in the order of `categories` if it has any."""

    source: Variable
    categories: tuple[str, ...] | None

    def __call__(self, table: Table) -> NDArray[np.float64]:
        column = column_of(table.transform(Domain([self.source])), self.source)
        return (
            column.to_numpy(float)
            if self.categories is None
            else match_labels(column, self.categories)
        )


def with_transformations(table: Table, source: Domain) -> Table:
    """`table`, whose columns were read from `source`, computing from new rows what that did."""
    derived = {each.name: each for each in source.attributes if each.compute_value is not None}
    if not derived:
        return table
    attributes = [
        each.copy(_Recoded(derived[each.name], each.values if each.is_discrete else None))
        if each.name in derived
        else each
        for each in table.domain.attributes
    ]
    domain = Domain(attributes, table.domain.class_vars, table.domain.metas)
    return Table.from_numpy(domain, table.X, table.Y, table.metas, attributes=table.attributes)
