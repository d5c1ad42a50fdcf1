"""A methods paragraph, built from a study's settings."""

from orangecontrib.kiedra.data.description import CLASSES, MEASUREMENT, SURVIVAL
from orangecontrib.kiedra.data.wording import counted
from orangecontrib.kiedra.study.findings import Findings
from orangecontrib.kiedra.study.summary import (
    describe_coverage,
    describe_power,
    join_names,
    metric_name,
)

REFERENCE = (
    "Rodriguez N, Rojas-Galeano S (2017). Discovering feature relevancy and dependency by "
    "kernel-guided probabilistic model-building evolution. BioData Mining 10:12. "
    "doi:10.1186/s13040-017-0131-y"
)
_SIGNALS_AND_PANEL = (
    "Signals were found by forward selection, with score tests and saddlepoint tails; "
    "each member's stand-ins are the rest of its 95% credible set.",
    "The search ranked the other features that passed Benjamini and Hochberg's procedure at 20%, "
    "or that the kernel gave evidence for.",
    "The panel holds the signals, and as much of that ranking as the runs' held-out likelihood "
    "favoured; each held-out row was scored under a choice that was made without it.",
)
_JOINT_AND_MASKING = (
    "A set of three or more was also tested against its members' own effects, and then had to beat "
    "every division into two parts.",
    "Masking was an effect shown by two one-sided tests to be under a fifth as large at one level "
    "of another feature as at a second.",
)
_KINSHIP = (
    "Relatedness and ancestry were adjusted for by up to ten principal components and a linear "
    "mixed model of the residuals, with the tested SNP's chromosome left out of the kinship; sets "
    "were tested given each row's polygenic prediction from the other rows."
)
_ROBUST = "a generalised score test of a set's top-order term, which had to hold on"
# For each outcome: its model, the test for synergy, and the calibration.
_OUTCOMES = {
    CLASSES: (
        "The tests used logistic regression.",
        "the likelihood ratio of a set's full table against its lower-order terms",
        "Risks were calibrated on the held-out rows by Platt's method.",
    ),
    MEASUREMENT: (
        "The tests used Huber's scores in a linear model of the values or, if more nearly normal, "
        "of their logarithms.",
        f"{_ROBUST} the values, their logarithms and their normal scores",
        "",
    ),
    SURVIVAL: (
        "The tests, and an SVM's risks, used Cox's partial likelihood with Efron's rule for ties.",
        f"{_ROBUST} the log hazard and the log time",
        "Risks were rescaled by their calibration slope on the held-out rows.",
    ),
}
_REGRESSIONS = {"odds ratio": "logistic", "difference": "linear", "hazard ratio": "Cox"}
_SCALINGS = {
    "standard": "Features were standardised.",
    "minmax": "Features were scaled to the range 0 to 1.",
}


def describe_methods(findings: Findings) -> str:
    """What was done, in words that can go into a paper."""
    paper = findings.settings["protocol"] == "paper"
    test = "The final panel was also scored on separate test data." if findings.test else ""
    sentences = [*_search(findings), *(_published(findings) if paper else _tested(findings))]
    sentences += [*_estimates(findings), test]
    return " ".join(filter(None, sentences))


def _estimates(findings: Findings) -> list[str]:
    held_out, kinds = findings.held_out, {e.kind for m in findings.markers for e in m.effects}
    sentences = [
        f"Effects are from one {_REGRESSIONS[kind]} regression on the panel and any covariates, "
        "with gaps at the feature's mean and Wald intervals."
        for kind in kinds
    ]
    if kinds and findings.settings["grouped"]:
        sentences.append("Their errors are robust to related rows (Liang and Zeger, 1986).")
    if kinds and findings.kinship:
        sentences.append("It also holds ancestry, and its errors were widened for the kinship.")
    if kinds and findings.discovered:
        sentences.append(
            "They were corrected for selection by the conditional likelihood (Ghosh et al., 2008), "
            "with Benjamini and Yekutieli's (2005) limit on the side of no effect."
        )
    if "lasso" in held_out.baselines:
        sentences.append(
            "A lasso was fitted on the same folds, with no penalty on covariates, and with its "
            "penalty chosen without the rows that it was scored on."
        )
    if held_out.performance.roc:
        sentences.append("Intervals for the AUC and its differences are DeLong's.")
    return sentences


def _search(findings: Findings) -> list[str]:
    settings = findings.settings
    optimizer = settings["optimizer"]
    return [
        f"We searched {counted(findings.feature_count, 'feature')} in "
        f"{counted(findings.rows, 'row')} for predictors of {findings.target} with "
        f"{findings.method} (Rodriguez and Rojas-Galeano, 2017; random seed {findings.seed}).",
        f"In each of {counted(len(findings.runs), 'run')}, {optimizer['name']} evolved a pool of "
        f"{optimizer['pool']} feature weightings for up to {optimizer['iterations']} generations.",
        _fitness(findings),
        f"The learner was {settings['learner']}.",
        "Related rows stayed on one side of every split." if settings["grouped"] else "",
        _SCALINGS.get(settings["scaling"], ""),
        "The learner filled gaps with the mean of its training rows.",
        f"Every model held {join_names(findings.kept, most=50)}." if findings.kept else "",
        "A feature's relevance is its mean weight in the runs' best weightings.",
    ]


def _fitness(findings: Findings) -> str:
    settings, penalty = findings.settings, findings.settings["size_penalty"]
    if findings.tells_signals:
        score, automatic = "the marginal likelihood of a least-squares SVM", "one nat per feature"
    else:
        metric, automatic = metric_name(settings["scoring"]), "a share that suits the rows"
        score = f"{metric} in {settings['cv']}-fold cross-validation"
    amount = automatic if penalty is None else f"{penalty:.3g}"
    return f"Weightings were scored by {score}, with a size penalty of {amount}."


def _published(findings: Findings) -> list[str]:
    settings = findings.settings
    least = settings["least_score"]
    return [
        f"Each run searched on a random {settings['training_share']:.0%} of the rows and was "
        "scored on the rest.",
        "" if least is None else f"Only runs whose search scored above {least:g} were counted.",
        f"Features with a relevance of at least {settings['cutoff']:g} were selected.",
        "Co-selection is the share of runs whose model linked two features.",
        "No significance test was made.",
    ]


def _tested(findings: Findings) -> list[str]:
    order = findings.settings["max_order"]
    sets = f" and sets of up to {order}" if order > 1 else ""
    model, synergy, calibration = _OUTCOMES[findings.outcome]
    return [
        model,
        _KINSHIP if findings.kinship else "",
        f"The searches started from a screen of single features{sets}.",
        describe_coverage(findings) if findings.coverage else "",
        describe_power(findings),
        "Each run held out a fold of the rows, and tested and searched on the rest; it used a set "
        "proposed by the scan of all rows only if its own rows bore that set out.",
        f"Synergy was tested by {synergy}, and redundancy by the dependence of two features among "
        "rows of like outcome.",
        *(_JOINT_AND_MASKING if findings.tells_signals else ()),
        "P-values were adjusted for the search by Bonferroni's method.",
        "Features were selected only if the study as a whole was significant at 0.05.",
        *((*_SIGNALS_AND_PANEL, calibration) if findings.tells_signals else ()),
        "The held-out score pools the runs' predictions for their held-out rows, with a jackknife "
        "95% interval.",
        "The final kernel was a sum, with one term for each group of interacting features."
        if findings.model.get("parts")
        else "",
    ]
