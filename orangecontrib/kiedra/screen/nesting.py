"""Which terms are reported, where one lies within another."""

from collections.abc import Sequence
from itertools import combinations

from orangecontrib.kiedra.screen.found import Found
from orangecontrib.kiedra.screen.multiplicity import LOG_ALPHA, log_set_tests
from orangecontrib.kiedra.screen.null_model import NullModel
from orangecontrib.kiedra.screen.subjects import Term
from orangecontrib.kiedra.screen.synergy import act_together, found_set


def without_weaker_subsets(
    found: Sequence[Found], null: NullModel, orders: tuple[int, ...]
) -> list[Found]:
    """Each set takes the place of its weaker subsets, if it passes a test without them."""
    reported = {each.features: each for each in found}
    added, unions = {each.features: each.strength for each in found}, _unions(found, orders)
    for members in sorted({*added, *unions}, key=lambda members: (len(members), members)):
        parts = combinations(members, len(members) - 1) if members in unions else ()
        strength = sum(added.get(each, 0) for each in (members, *parts))
        subsets = [term for term in reported if set(term) < set(members)]
        weaker = [term for term in subsets if added.get(term, 0) <= strength]
        if any(len(term) > 1 for term in weaker):
            stronger = [term for term in subsets if term not in weaker]
            beside = null.without_subsets(members).with_terms(stronger)
            if (whole := _tested_anew(beside, members, len(orders))) is None:
                continue
            reported[members] = whole
        for term in weaker:
            del reported[term]
    return list(reported.values())


def _unions(found: Sequence[Found], orders: tuple[int, ...]) -> set[Term]:
    """Sets of four or five in which three subsets, each one member short, were found.

    Such subsets can fit a sharp effect fully, but it is one effect and needs every member.
    """
    sets = {each.features for each in found if len(each.features) > 2}
    unions = {tuple(sorted({*first, *second})) for first, second in combinations(sets, 2)}
    return {
        union
        for union in unions
        if len(union) in orders and len(sets.intersection(combinations(union, len(union) - 1))) >= 3
    }


def _tested_anew(null: NullModel, members: Term, orders: int) -> Found | None:
    """Only single signals count as known here, as a set's own subsets cannot vouch for it."""
    known = {term[0] for term in null.terms if len(term) == 1}
    sizes = len(null.subjects.in_sets), orders, len(members), len(known)
    test = act_together(null, members, log_set_tests(*sizes, len(known.intersection(members))))
    return found_set(null, members, test) if test.log_p < LOG_ALPHA else None
