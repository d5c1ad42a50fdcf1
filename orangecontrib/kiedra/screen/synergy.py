"""The two questions about a set: do its members act together, and is its top-order term needed?"""

from collections.abc import Iterator
from itertools import combinations
from math import comb, log

from orangecontrib.kiedra.screen.found import Found
from orangecontrib.kiedra.screen.multiplicity import LOG_ALPHA
from orangecontrib.kiedra.screen.null_model import NullModel
from orangecontrib.kiedra.screen.response import Synergy
from orangecontrib.kiedra.screen.subjects import Term
from orangecontrib.kiedra.screen.tails import p_value


def top_order(null: NullModel, members: Term) -> Synergy:
    """Whether the set's table tells more than all its smaller sets do; unadjusted."""
    return null.test_set(members, combinations(members, len(members) - 1))


def act_together(null: NullModel, members: Term, log_tests: float) -> Synergy:
    """The better of the top-order test and the joint test, with `log_tests` added.

    The joint test sets the table against its members' own effects and the subsets that `null`
    holds. It also passes for a real set beside a chance feature, or for two separate effects. So
    unless the top-order term settles it, the set must beat each way to cut it in two.
    """
    top = top_order(null, members)
    top = top._replace(log_p=top.log_p + log_tests)
    subsets = [term for term in null.terms if len(term) > 1 and set(term) < set(members)]
    joint = null.test_set(members, [*combinations(members, 1), *subsets])
    log_p = joint.log_p + log_tests
    if top.log_p >= LOG_ALPHA:
        cuts = _cuts(null, members, subsets)
        while log_p < LOG_ALPHA and (cut := next(cuts, None)) is not None:
            log_p = max(log_p, cut)
    return min(top, joint._replace(log_p=log_p))


def found_set(null: NullModel, members: Term, test: Synergy) -> Found:
    """A set that passed the adjusted `test`."""
    needed = float(p_value(top_order(null, members).log_p))
    return Found(members, float(p_value(test.log_p)), test.bits, needed)


def _cuts(null: NullModel, members: Term, subsets: list[Term]) -> Iterator[float]:
    """Per cut, the log p-value against its two parts and the `subsets`.

    It is adjusted for the choice of the smaller part among the features, and of the larger among
    the signals.
    """
    features = len(null.subjects.in_sets)
    known = len({member for term in null.terms for member in term})
    for size in range(1, len(members) // 2 + 1):
        choices = comb(features, size) * max(comb(known, len(members) - size), 1)
        for part in combinations(members, size):
            rest = tuple(member for member in members if member not in part)
            yield null.test_set(members, sorted([part, rest, *subsets])).log_p + log(choices)
