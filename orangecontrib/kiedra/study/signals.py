"""Signals as findings, each with its stand-ins."""

from orangecontrib.kiedra.data.dataset import Dataset
from orangecontrib.kiedra.screen.evidence import Evidence
from orangecontrib.kiedra.screen.stand_ins import stand_ins
from orangecontrib.kiedra.study.findings import Signal


def named_signals(data: Dataset, evidence: Evidence) -> tuple[Signal, ...]:
    """Surest first. Exact duplicates were never tested, and stand in as their originals do."""
    copies: dict[int, list[int]] = {}
    for twin, original in data.twins.items():
        copies.setdefault(original, []).append(twin)

    def named(member: int, others: list[int]) -> tuple[str, ...]:
        whole = [each for f in (member, *others) for each in (f, *copies.get(f, ()))]
        return tuple(data.names[feature] for feature in whole[1:])

    return tuple(
        Signal(
            tuple(data.names[member] for member in found.features),
            found.p_value,
            {data.names[member]: named(member, others) for member, others in by_member.items()},
        )
        for found, by_member in zip(evidence.signals, stand_ins(evidence), strict=True)
    )
