"""The dependencies of a study as a network small enough to read."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import combinations
from typing import get_args

import numpy as np
from numpy.typing import NDArray

from orangecontrib.kiedra.data.wording import counted
from orangecontrib.kiedra.significance import ALPHA
from orangecontrib.kiedra.study.findings import CoSelection, Feature, Findings, Interaction, Kind
from orangecontrib.kiedra.study.quoting import capitalised, describe_per, quote_effect
from orangecontrib.kiedra.study.summary import describe_masks, format_p, state_p
from orangecontrib.kiedra.views.ranking import ranked

TESTED, CO_SELECTION = LAYERS = ("Tested on the data", "Co-selection")
DEFAULT_SIZE = 24

Link = Interaction | CoSelection


@dataclass(frozen=True)
class Network:
    """One layer's links, strongest evidence first, among the features that are shown."""

    findings: Findings
    layer: str
    nodes: tuple[Feature, ...]
    links: tuple[Link, ...]

    @property
    def names(self) -> list[str]:
        return [node.name for node in self.nodes]

    def pairs(self) -> Iterator[tuple[int, int, Link]]:
        """The positions of every two features that share a link, with that link."""
        position = {name: index for index, name in enumerate(self.names)}
        for link in self.links:
            for first, second in combinations(link.features, 2):
                yield position[first], position[second], link

    def peaks(self) -> dict[str, float]:
        """The greatest strength of each kind of link."""
        peaks: dict[str, float] = {}
        for link in self.links:
            peaks[kind_of(link)] = max(peaks.get(kind_of(link), 1e-12), strength_of(link))
        return peaks

    def distances(self) -> NDArray[np.float64]:
        """1 for two features with no link, down to 0 for the strongest possible link."""
        # Synergy is in bits and has no fixed top; the other kinds are shares.
        top = {"synergy": self.peaks().get("synergy", 1.0)}
        closeness = np.eye(len(self.nodes))
        for row, column, link in self.pairs():
            share = strength_of(link) / top.get(kind_of(link), 1.0)
            closeness[row, column] = closeness[column, row] = max(closeness[row, column], share)
        return 1 - closeness.clip(0, 1)

    def scope(self) -> str:
        """Says what is left out of view, if anything is."""
        features, links = self.findings.feature_count, len(links_of(self.findings, self.layer))
        if self.layer == TESTED:
            hidden = len(set(self.findings.selected) - set(self.names))
            return f"{counted(hidden, 'member')} of the panel did not fit." * bool(hidden)
        if len(self.nodes) == features:
            return ""
        return (
            f"Showing {len(self.nodes):,} of {features:,} features, "
            f"and {len(self.links):,} of {counted(links, 'link')}."
        )

    def why_empty(self) -> str:
        findings = self.findings
        if links_of(findings, self.layer):
            return "No link lies among the features shown. Show more features."
        if self.layer == CO_SELECTION:
            return (
                "No run's model linked two features. An optimizer that treats features one by "
                "one, such as UMDA, never does; BMDA does when it has features to choose among."
            )
        if not findings.discovered:
            return "Nothing was found, so there are no dependencies to show."
        return "No synergy, masking or redundancy was significant in these rows."


def build_network(
    findings: Findings, layer: str | None = None, size: int = DEFAULT_SIZE
) -> Network:
    """The `size` features that matter most to a layer, with their links.

    The tested layer has only the panel, and the members of synergy and masking.
    With no `layer`, it is the tested one, unless the protocol tested nothing.
    """
    layer = layer or (CO_SELECTION if findings.p_value is None else TESTED)
    links = links_of(findings, layer)
    selected, features = set(findings.selected), findings.features
    named = selected.union(*(link.features for link in links))
    all_fit = len(features) <= size
    ranking = ranked(findings, [f for f in features if all_fit or f.relevance or f.name in named])
    panel = [(feature.name,) for feature in ranking if feature.name in selected]
    if layer == TESTED:
        groups = [*(link.features for link in links if kind_of(link) != "redundancy"), *panel]
    else:
        groups = [*panel, *(link.features for link in links)]
        groups += [(one.name,) for one in ranking if one.relevance > 0 or all_fit]
    shown: set[str] = set()
    for group in groups:
        if len(shown.union(group)) <= size:
            shown.update(group)
    nodes = sorted(
        (feature for feature in ranking if feature.name in shown),
        key=lambda feature: feature.name not in selected,
    )
    among = tuple(link for link in links if shown.issuperset(link.features))
    return Network(findings, layer, tuple(nodes), among)


def ranked_interactions(findings: Findings) -> list[Interaction]:
    """Synergy, masking and then redundancy, each with the strongest evidence first."""
    return sorted(
        findings.interactions,
        key=lambda link: (get_args(Kind).index(link.kind), link.p_value, -link.strength),
    )


def panel_interactions(findings: Findings) -> list[Interaction]:
    """The `ranked_interactions` but for redundancy with a feature outside the panel."""
    links, panel = ranked_interactions(findings), set(findings.selected)
    return [link for link in links if link.kind != "redundancy" or panel.issuperset(link.features)]


def links_of(findings: Findings, layer: str) -> Sequence[Link]:
    """All links of a layer, the most telling first."""
    if layer == TESTED:
        return ranked_interactions(findings)
    return sorted(findings.co_selection, key=lambda link: (not link.in_tree, -link.frequency))


def kind_of(link: Link) -> str:
    return link.kind if isinstance(link, Interaction) else "co-selection"


def strength_of(link: Link) -> float:
    return link.strength if isinstance(link, Interaction) else link.frequency


def format_strength(kind: str, strength: float) -> str:
    if kind == "synergy":
        return f"{strength:.2g} bits"
    return f"{strength:.0%} " + {"redundancy": "shared", "masking": "masked"}.get(kind, "of runs")


def link_name(link: Link) -> str:
    return {"synergy": " × ", "masking": " / "}.get(kind_of(link), " ~ ").join(link.features)


def link_measures(link: Link) -> str:
    kind = kind_of(link)
    evidence = state_p(link.p_value) if isinstance(link, Interaction) else "not a test"
    return f"{kind.capitalize()}: {format_strength(kind, strength_of(link))}, {evidence}"


def describe_link(link: Link) -> str:
    return "\n".join(filter(None, [link_name(link), link_measures(link), explain_link(link)]))


def explain_link(link: Link) -> str:
    """Where effects vanish, or whether a set's top-order term is needed; else empty."""
    if isinstance(link, CoSelection):
        return ""
    if link.masks:
        return f"{capitalised(describe_masks(link))}."
    if link.top_order is None or len(link.features) == 2:
        return ""
    verdict = "is needed" if link.top_order < ALPHA else "is not shown to be needed"
    term = f"The {len(link.features)}-way term {verdict} beside the smaller sets"
    return f"{term} ({state_p(link.top_order)}, unadjusted)."


def describe_feature(feature: Feature) -> str:
    lines = [feature.name, f"Relevance {feature.relevance:.2f}, stability {feature.stability:.0%}"]
    if feature.p_value is not None and feature.role != "kept":
        lines.append(f"Adjusted p-value {format_p(feature.p_value)}")
    if (effect := feature.effect) is not None:
        lines.append(f"{capitalised(effect.kind)} {quote_effect(effect)}, {describe_per(effect)}")
    if feature.confirmed:
        lines.append("Confirmed: a member of a signal")
    if feature.role != "candidate":
        lines.append("Kept in every model" if feature.role == "kept" else "Left out of the search")
    return "\n".join(lines)
