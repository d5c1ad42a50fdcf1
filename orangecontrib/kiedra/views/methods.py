"""A methods paragraph, built from a study's settings."""

from orangecontrib.kiedra.data.wording import counted
from orangecontrib.kiedra.study.findings import Findings
from orangecontrib.kiedra.study.summary import describe_coverage, join_names, metric_name

REFERENCE = (
    "Rodriguez N, Rojas-Galeano S (2017). Discovering feature relevancy and dependency by "
    "kernel-guided probabilistic model-building evolution. BioData Mining 10:12. "
    "doi:10.1186/s13040-017-0131-y"
)
_SCALINGS = {
    "standard": "Features were standardised.",
    "minmax": "Features were scaled to the range 0 to 1.",
}


def describe_methods(findings: Findings) -> str:
    """What was done, in words that can go into a paper."""
    protocol = _paper if findings.settings["protocol"] == "paper" else _default
    return " ".join(filter(None, [*_search(findings), *protocol(findings)]))


def _search(findings: Findings) -> list[str]:
    settings = findings.settings
    optimizer = settings["optimizer"]
    penalty = settings["size_penalty"]
    return [
        f"Features that predict {findings.target} were selected from "
        f"{len(findings.features):,}, on {counted(findings.rows, 'row')}, with {findings.method} "
        f"(Rodriguez and Rojas-Galeano, 2017; random seed {findings.seed}).",
        _SCALINGS.get(settings["scaling"], ""),
        f"In each of {counted(len(findings.runs), 'run')}, {optimizer['name']} evolved a pool of "
        f"{optimizer['pool']} feature weightings for up to {optimizer['iterations']} generations.",
        f"A weighting was scored by the {metric_name(settings['scoring'])} of a classifier "
        f"({settings['learner']}) in stratified {settings['cv']}-fold cross-validation"
        + (f", with a penalty of {penalty:.3g} on its size." if penalty else "."),
        f"Every model held {join_names(findings.kept, most=50)}." if findings.kept else "",
        "A feature's relevance is its mean weight in the runs' best weightings.",
    ]


def _paper(findings: Findings) -> list[str]:
    return ["No significance test was made."]


def _default(findings: Findings) -> list[str]:
    return [describe_coverage(findings) if findings.coverage else ""]
