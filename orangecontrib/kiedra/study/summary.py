"""Findings in a few plain sentences."""

import math
from collections.abc import Iterable, Sequence

from orangecontrib.kiedra.data.wording import counted
from orangecontrib.kiedra.significance import SMALLEST_P
from orangecontrib.kiedra.study.findings import Findings, HeldOut, Interaction, Signal
from orangecontrib.kiedra.study.quoting import MODEL_NAMES, quote

_MOST_NAMES = 8
_MOST_SETS = 3
_METRIC_NAMES = {
    "f1_macro": "macro F1",
    "matthews_corrcoef": "Matthews correlation",
    "r2": "R²",
    "roc_auc": "AUC",
    "brier_score": "Brier score",
}


def summarise(findings: Findings, brief: bool = False) -> list[str]:
    """What was found, how well it predicts, what acts together and how sure that is.

    The sentences are plain text and hold the user's names as they are. `findings.notes` is not
    among them. A `brief` summary leaves to a table which features are confirmed or dependent.
    """
    sentences = [_panel(findings) + _gain(findings)]
    sentences.append(_score(findings.held_out, "On rows that the search never saw"))
    if findings.test is not None:
        sentences.append(_score(findings.test, f"On the {findings.test.rows:,} test rows"))
    if not brief:
        if findings.tells_signals and findings.discovered:
            sentences += _confirmation(findings)
        sentences += _dependencies(findings)
    sentences.append(_certainty(findings))
    if findings.counts or findings.quartiles:
        cases = f" The cases are '{findings.case}'." * (findings.case is not None)
        sentences.append(findings.description.sentence() + cases)
    if findings.kept:
        sentences.append(f"Every model also held {join_names(findings.kept)}.")
    if kinship := findings.kinship:
        sentences.append(
            f"The tests allow for relatedness and ancestry, from {kinship.snps:,} SNPs. The "
            f"genomic inflation factor is {kinship.inflation_before:.2f} without that and "
            f"{kinship.inflation_after:.2f} with it; real effects raise it too."
        )
    if findings.coverage and not findings.discovered:
        sentences.append(describe_coverage(findings))
    if findings.power:
        sentences.append(describe_power(findings))
    return sentences


def format_p(p_value: float | None) -> str:
    """A p-value to two significant digits; empty where nothing was tested."""
    if p_value is None:
        return ""
    if p_value <= SMALLEST_P:
        return f"< {SMALLEST_P:g}"
    return f"{p_value:.1e}" if p_value < 0.001 else f"{p_value:.2g}"


def state_p(p_value: float) -> str:
    """A p-value as it stands in a sentence, such as ``p = 0.03``."""
    return ("p " if p_value <= SMALLEST_P else "p = ") + format_p(p_value)


def metric_name(metric: str) -> str:
    """A scikit-learn scoring name in ordinary words."""
    return _METRIC_NAMES.get(metric, metric.replace("_", " "))


def join_names(names: Sequence[str], most: int = _MOST_NAMES, last: str = "and") -> str:
    """``a, b and c``, counting the names after the first `most`."""
    shown = list(names)
    if len(shown) > most + 1:
        shown[most:] = [f"{len(shown) - most:,} more"]
    return f" {last} ".join([", ".join(shown[:-1]), shown[-1]] if len(shown) > 1 else shown)


def in_rank_order(findings: Findings, names: Iterable[str]) -> list[str]:
    """`names` in the order in which the study's panels grow, or else by relevance."""
    # Findings from version 0.1 have no ranking, but a step of the curve for each feature.
    order = findings.ranking or [step.feature for step in findings.panel_curve]
    place, panel = {name: at for at, name in enumerate(order)}, set(findings.selected)
    wanted = dict.fromkeys(names)
    features = (each for each in findings.features if each.name in wanted)
    keys = {f.name: (-f.relevance, f.name not in panel, f.p_value or 0) for f in features}
    return sorted(wanted, key=lambda name: (place.get(name, math.inf), keys[name]))


def describe_stand_ins(signal: Signal) -> str:
    """What could take the place of each member; empty if nothing could."""
    return "; ".join(
        join_names(others, last="or") + (f" for {member}" if len(signal.features) > 1 else "")
        for member, others in signal.stand_ins.items()
        if others
    )


def describe_coverage(findings: Findings) -> str:
    """How much of the space of interactions the scan saw."""
    parts = []
    for order, share in sorted(item for item in findings.coverage.items() if item[1] > 0):
        parts.append(f"{_share(share)} {_sets_of(order)}")
    return (
        f"The scan covered {join_names(parts) or 'no sets'}; any other interaction, or an effect "
        f"too weak to show in {counted(findings.rows, 'row')}, is not ruled out."
    )


def describe_power(findings: Findings) -> str:
    """The smallest interactions that the study would have found; empty if it says of none."""
    if not findings.power:
        return ""
    parts = [
        f"{100 * share:#.2g}".rstrip(".") + f"% for {_sets_of(order)}"
        for order, share in sorted(findings.power.items())
    ]
    of = "the log time" if findings.time else findings.target
    left = " that other effects leave" if findings.kept or findings.signals else ""
    among = f" among {findings.searched:,} features" if findings.searched else ""
    return (
        f"The study had 80% power for a pure interaction{among} that explains this much of the "
        f"variance of {of}{left}: {join_names(parts)}."
    )


def describe_masks(interaction: Interaction) -> str:
    """Which effects vanish, and where."""
    hidden: dict[tuple[str, str], list[str]] = {}
    for mask in interaction.masks:
        hidden.setdefault((mask.by, mask.level), []).append(mask.feature)
    return "; ".join(
        f"where {by} is {level}, {join_names(names)} {'has' if len(names) == 1 else 'have'} "
        "almost no effect"
        for (by, level), names in hidden.items()
    )


def _sets_of(order: int) -> str:
    return {1: "single features", 2: "pairs", 3: "triples"}.get(order, f"sets of {order}")


def _share(share: float) -> str:
    if share >= 1:
        return "all"
    # Rounding down keeps a nearly complete scan from reading as a complete one.
    return f"{math.floor(round(100 * share, 9))}% of" if share >= 0.01 else "under 1% of"


def _panel(findings: Findings) -> str:
    searched = counted(findings.feature_count - len(findings.kept), "feature")
    if not findings.discovered and findings.p_value is None:
        cutoff = findings.settings["cutoff"]
        return f"Nothing was found: none of the {searched} reached a relevance of {cutoff:g}."
    if not findings.discovered:
        beyond = " beyond the kept covariates" if findings.kept else ""
        return (
            f"Nothing was found: {findings.method} selected none of the {searched} "
            f"to predict {findings.target}{beyond}."
        )
    ranked = in_rank_order(findings, findings.discovered)
    return (
        f"{findings.method} selected {len(ranked):,} of {searched} "
        f"to predict {findings.target}: {join_names(ranked)}."
    )


def _confirmation(findings: Findings) -> list[str]:
    confirmed = in_rank_order(findings, findings.confirmed)
    others = len(findings.discovered) - len(confirmed)
    if not confirmed:
        return ["No single one is confirmed by a test; they were chosen for how well they predict."]
    sentences = [f"Tests adjusted for the search confirm {join_names(confirmed)}."]
    if others:
        rest = "The other one is" if others == 1 else f"The other {others:,} are"
        sentences[0] += f" {rest} there to predict, and not confirmed."
    stand_ins = findings.stand_ins
    if swaps := [name for name in confirmed if stand_ins.get(name)]:
        parts = [f"{join_names(stand_ins[name], 3, 'or')} for {name}" for name in swaps]
        sentences.append(f"These could stand in: {_list_parts(parts)}.")
    return sentences


def _dependencies(findings: Findings) -> list[str]:
    by_evidence = sorted(findings.interactions, key=lambda found: found.p_value)
    synergies = [found for found in by_evidence if found.kind == "synergy"]
    panel = set(findings.selected)
    redundancies = [
        found for found in by_evidence if found.kind == "redundancy" and panel & {*found.features}
    ]
    sentences = []
    if synergies:
        sentences.append(f"These act together: {_list_sets(synergies, ' × ')}.")
    if maskings := [found for found in by_evidence if found.kind == "masking"]:
        sentences.append(f"Masking: {_list_parts([*map(_masking, maskings)])}.")
    if not sentences and findings.p_value is not None and len(findings.discovered) > 1:
        sentences.append("No synergy among them was significant.")
    if redundancies:
        sentences.append(f"These carry overlapping information: {_list_sets(redundancies, ' ~ ')}.")
    return sentences


def _masking(found: Interaction) -> str:
    maskers = list(dict.fromkeys(mask.by for mask in found.masks))
    words = f"{join_names(found.features)} mask one another"
    if len(maskers) < len(found.features):
        masked = list(dict.fromkeys(mask.feature for mask in found.masks))
        words = f"{join_names(maskers)} mask{'s' * (len(maskers) == 1)} {join_names(masked)}"
    return f"{words} ({state_p(found.p_value)})"


def _list_sets(sets: list[Interaction], link: str) -> str:
    return _list_parts([f"{link.join(one.features)} ({state_p(one.p_value)})" for one in sets])


def _list_parts(parts: list[str]) -> str:
    more = [f"and {len(parts) - _MOST_SETS:,} more"] if len(parts) > _MOST_SETS else []
    return "; ".join([*parts[:_MOST_SETS], *more])


def _gain(findings: Findings) -> str:
    """What the panel adds to the covariates, in AUC if there is one."""
    gains = [c for c in findings.held_out.performance.comparisons if c.model == "covariates"]
    if not gains or not findings.discovered:
        return ""
    return (
        f" That adds {quote(gains[-1].gain, '95% interval ')} to the covariates' held-out "
        f"{metric_name(gains[-1].measure)} of {gains[-1].value:z.2f}."
    )


def _score(held_out: HeldOut, where: str) -> str:
    others = "".join(
        f", {score:z.2f} with {MODEL_NAMES.get(name, name)}"
        for name, score in held_out.baselines.items()
    )
    sentence = (
        f"{where}, {metric_name(held_out.metric)} was {held_out.score:z.2f} "
        f"(95% interval {held_out.low:z.2f} to {held_out.high:z.2f}), against "
        f"{held_out.all_features:z.2f} with all features{others} and "
        f"{held_out.chance:.2f} by chance."
    )
    if "roc_auc" in (measures := held_out.performance.measures):
        sentence += (
            f" For the cases, AUC was {quote(measures['roc_auc'])}, sensitivity "
            f"{measures['sensitivity'].estimate:.2f} and specificity "
            f"{measures['specificity'].estimate:.2f}."
        )
    return sentence


def _certainty(findings: Findings) -> str:
    if findings.p_value is None:
        return (
            "The paper's protocol does not test its selection: "
            "it gives no p-values, and can select features even from noise."
        )
    evidence = f"{state_p(findings.p_value)}, adjusted for the search"
    if not findings.discovered:
        return f"The evidence is not enough to name a feature ({evidence})."
    return f"Chance is an unlikely explanation ({evidence})."
