"""The commands and their options."""

import math
from argparse import ArgumentParser, ArgumentTypeError
from collections.abc import Callable
from pathlib import Path

from orangecontrib.kiedra import __version__
from orangecontrib.kiedra.data.description import KINDS
from orangecontrib.kiedra.resources import examples
from orangecontrib.kiedra.study.recipe import Recipe

OPTIMIZERS = ("BMDA", "UMDA", "EBNA", "PBIL", "cGA", "UMDAc", "PBILc", "TILDA")


def parser() -> ArgumentParser:
    top = ArgumentParser(
        prog="kiedra",
        description="Find which few features predict an outcome, which act together, "
        "and how far to trust that.",
    )
    top.add_argument("--version", action="version", version=f"%(prog)s {__version__}")
    commands = top.add_subparsers(dest="command", required=True)

    def command(name: str, purpose: str) -> ArgumentParser:
        return commands.add_parser(name, help=purpose, description=f"{purpose.capitalize()}.")

    _add_run_options(command("run", "study a table and print the findings"))

    predict = command("predict", "print a saved model's predictions for a table, as CSV")
    predict.add_argument(
        "results", metavar="RESULTS_DIR", type=Path, help="a folder that a study was saved in"
    )
    _add_file_options(predict)

    what = f"a saved .ows file, or one of the examples: {', '.join(examples())}"
    workflow = command("workflow", "run a workflow without a screen and print its findings")
    workflow.add_argument("workflow", metavar="WORKFLOW", help=what)
    workflow.add_argument(
        "--json", action="store_true", help="print only JSON: one line per Kiedra widget"
    )
    workflow.add_argument(
        "--out",
        metavar="DIR",
        type=Path,
        help="also save the results in this folder; those of several studies in 1, 2, ... there",
    )
    workflow.add_argument(
        "--allow-code",
        action="store_true",
        help="also run what can run any code: Python Script, Formula, and pickled tables or models",
    )

    canvas = command("canvas", "open a workflow on the canvas")
    canvas.add_argument(
        "workflow",
        metavar="WORKFLOW",
        nargs="?",
        default="kiedra",
        help=f"{what} (default: kiedra)",
    )
    return top


def _add_file_options(command: ArgumentParser) -> None:
    command.add_argument(
        "file",
        metavar="FILE",
        type=Path,
        help="CSV, TSV, .txt, .tab, .xlsx or ARFF, also gzipped; PLINK .bed, .pgen or .raw; or VCF",
    )
    command.add_argument(
        "--read",
        metavar="NAME=HOW",
        type=_reading,
        action="append",
        default=[],
        help="read a column in your way, such as day-first, numbers or categories; may be repeated",
    )
    add = command.add_argument_group("sheets of samples, joined by ID").add_argument
    add("--pheno", metavar="FILE", type=Path, help="holds the target; PLINK's, or any table")
    add("--covar", metavar="FILE", type=Path, help="all its columns are kept as covariates")


def _add_run_options(run: ArgumentParser) -> None:
    _add_file_options(run)
    add = run.add_argument_group("a second cohort, which only scores the final model").add_argument
    add("--test", metavar="FILE", type=Path, help="has the same columns as FILE")
    for name in "pheno", "covar":
        add(f"--test-{name}", metavar="FILE", type=Path, help=f"its sheet (default: --{name})")

    add = run.add_argument_group("columns").add_argument
    add(
        "--target",
        metavar="NAME",
        help="the outcome (default: the one that the file declares, else a column called class, "
        "target, status, outcome, label or phenotype, else the event beside a follow-up time, "
        "else the last)",
    )
    add("--time", metavar="NAME", help="the follow-up time of survival; --target is then the event")
    add(
        "--outcome",
        metavar="KIND",
        choices=KINDS,
        help="one of %(choices)s (default: as the target shows; a time and an event are survival)",
    )
    add("--case", metavar="LABEL", help="the class whose odds are given (default: by its name)")
    add("--group", metavar="NAME", help="a patient or family ID, whose rows are never split")
    for name, purpose in (
        ("--keep", "a covariate, such as age, that stays in every model"),
        ("--ignore", "a column to leave out"),
    ):
        add(name, metavar="NAME", action="append", default=[], help=f"{purpose}; may be repeated")

    add = run.add_argument_group("study").add_argument
    add("--paper", action="store_true", help="follow the paper's protocol, which has no scan")
    add(
        "--optimizer",
        metavar="NAME",
        type=lambda text: {name.lower(): name for name in OPTIMIZERS}.get(text.lower(), text),
        choices=OPTIMIZERS,
        help="one of %(choices)s (default: BMDA; UMDA gives wKiera)",
    )
    add(
        "--runs",
        metavar="N",
        type=_number(int, lambda n: n >= 1, "a whole number of 1 or more"),
        help="repetitions of the search (default: 10, or 30 with --paper)",
    )
    add(
        "--max-order",
        metavar="N",
        type=_number(int, lambda n: n >= 1, "a whole number of 1 or more"),
        default=Recipe.max_order,
        help="the most features in one interaction that the scan looks for (default: %(default)s)",
    )
    add(
        "--effort",
        metavar="X",
        type=_number(float, lambda x: 0 < x < math.inf, "a number above 0"),
        default=Recipe.effort,
        help="multiplies the scan's work, and so its coverage and power (default: %(default)s)",
    )
    add(
        "--no-kinship",
        dest="kinship",
        action="store_false",
        help="do not adjust genotypes for relatedness and ancestry",
    )
    add(
        "--seed",
        metavar="N",
        type=_number(int, lambda n: n >= 0, "a whole number of 0 or more"),
        default=Recipe.random_state,
        help="the same data and seed give the same findings (default: %(default)s)",
    )

    add = run.add_argument_group("computing").add_argument
    add(
        "--jobs",
        metavar="N",
        type=_number(int, lambda n: n != 0, "a number of cores, or -1 for all"),
        default=Recipe.n_jobs,
        help="cores to use; the findings do not depend on it (default: all)",
    )
    add(
        "--scheduler",
        metavar="ADDRESS",
        help="run on the Dask cluster with this scheduler, such as tcp://host:8786",
    )

    add = run.add_argument_group("results").add_argument
    add("--json", action="store_true", help="print only the findings, as JSON")
    add(
        "--out",
        metavar="DIR",
        type=Path,
        help="also save findings.json, tables, a network, the model and report.html in this folder",
    )


def _reading(text: str) -> tuple[str, str]:
    name, _, how = text.rpartition("=")
    if not name:
        raise ArgumentTypeError("give a column and a reading, as in born=day-first")
    return name, how


def _number(
    kind: Callable[[str], float], valid: Callable[[float], bool], wanted: str
) -> Callable[[str], float]:
    def number(text: str) -> float:
        if not valid(value := kind(text)):
            raise ArgumentTypeError(f"give {wanted}")
        return value

    return number


def find_workflow(name: str) -> Path:
    """The file that a WORKFLOW argument means."""
    if Path(name).is_file():
        return Path(name).resolve()
    if name not in examples():
        raise ValueError(
            f"There is no workflow {name}; give an .ows file or one of {', '.join(examples())}."
        )
    return examples()[name]
