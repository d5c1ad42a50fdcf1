"""Install the committed tree from a wheel, an sdist and a git URL, and use each installation.

python scripts/check_installs.py [--lowest | --platforms]

All happens outside the checkout, in one new environment that also holds another Orange add-on.
With --lowest, it instead runs the tests on the lowest version that setup.py allows of each library.
With --platforms, it names the libraries that have no wheel for Windows or macOS.
"""

import argparse
import json
import os
import re
import subprocess
import sysconfig
import tempfile
import time
import venv
from pathlib import Path

CHECKOUT = Path(__file__).resolve().parents[1]

OUTCOMES = {"kiedra": "classes", "measurement": "measurement", "survival": "survival"}  # by example

# Orange needs these. They come as source only, but need no compiler.
PURE_PYTHON = {"baycomp", "python-louvain", "serverfiles"}
# Each platform by uv's name for it, with the libraries that the manual says it lacks.
PLATFORMS = {"x86_64-pc-windows-msvc": {"cyvcf2", "pgenlib"}, "aarch64-apple-darwin": set()}

NEIGHBOUR = {
    "pyproject.toml": """
[project]
name = "orange3-neighbour"
version = "1"
[project.entry-points."orange.widgets"]
Neighbour = "orangecontrib.neighbour"
""",
    "orangecontrib/neighbour/__init__.py": "",
    "orangecontrib/neighbour/owneighbour.py": """
from Orange.widgets.widget import OWWidget
class OWNeighbour(OWWidget):
    name = "Neighbour"
""",
}

INVENTORY = """
import json, os
from importlib.metadata import distribution
from orangecanvas.help.manager import get_help_provider_for_distribution
from orangecontrib.kiedra.cli.headless import session
from orangecontrib.kiedra.resources import DOC, PACKAGE, examples

with session() as registry:
    ours = registry.widgets("Kiedra")
    pages = get_help_provider_for_distribution(distribution("orange3-kiedra"))
    print(json.dumps({
        "installed": "site-packages" in PACKAGE.parts,
        "widgets with icons": sum(os.path.isfile(w.icon) for w in ours),
        "widgets with help": sum(os.path.isfile(pages.search(w).toLocalFile()) for w in ours),
        "images": len(list(DOC.glob("images/*.png"))),
        "examples": len(examples()),
        "neighbour": any(w.name == "Neighbour" for w in registry.widgets()),
    }))
"""


def expected_inventory(clone: Path) -> dict[str, object]:
    def count(pattern: str) -> int:
        return len(list(clone.glob(pattern)))

    return {
        "installed": True,
        "widgets with icons": count("orangecontrib/kiedra/widgets/ow*.py"),
        "widgets with help": count("orangecontrib/kiedra/widgets/ow*.py"),
        "images": count("doc/images/*.png"),
        "examples": count("orangecontrib/kiedra/workflows/*.ows"),
        "neighbour": True,
    }


def clone_and_tools(work: Path) -> tuple[Path, Path]:
    """The committed tree, and the programs of a new environment."""
    clone, environment = work / "clone", work / "environment"
    subprocess.run(["git", "clone", "--quiet", CHECKOUT, clone], check=True)
    venv.create(environment, with_pip=True)
    return clone, Path(sysconfig.get_path("scripts", "venv", {"base": str(environment)}))


def check(work: Path) -> None:
    environment = {key: value for key, value in os.environ.items() if key != "PYTHONPATH"}
    environment["XDG_CACHE_HOME"] = str(work / "cache")

    def run(*command: str | Path) -> str:
        return subprocess.check_output(command, cwd=work, env=environment, encoding="utf-8")

    clone, tools = clone_and_tools(work)
    pip = (tools / "pip", "--quiet", "--disable-pip-version-check")
    for name, text in NEIGHBOUR.items():
        (work / "neighbour" / name).parent.mkdir(parents=True, exist_ok=True)
        (work / "neighbour" / name).write_text(text)
    run(*pip, "install", "build", work / "neighbour")
    run(tools / "python", "-m", "build", "--outdir", work / "dist", clone)

    sources = {
        "wheel": next(work.glob("dist/*.whl")),
        "sdist": next(work.glob("dist/*.tar.gz")),
        "git URL": f"git+{clone.as_uri()}",
    }
    for kind, source in sources.items():
        run(*pip, "install", source)
        found, expected = (
            json.loads(run(tools / "python", "-c", INVENTORY)),
            expected_inventory(clone),
        )
        if found != expected:
            raise SystemExit(f"{kind}: found {found}, expected {expected}")
        panels, waits = {}, []
        for example, outcome in OUTCOMES.items():
            start = time.perf_counter()
            findings = json.loads(run(tools / "kiedra", "workflow", example, "--json"))
            waits.append(f"{time.perf_counter() - start:.1f} s")
            panels[example] = findings["selected"]
            if findings["outcome"] != outcome or not panels[example]:
                raise SystemExit(f"{kind}: {example} gave {findings['outcome']}, {panels[example]}")
        selected = panels["kiedra"]
        heart = next(tools.parent.rglob("Orange/datasets/heart_disease.tab"))
        saved = work / kind
        direct = json.loads(run(tools / "kiedra", "run", heart, "--json", "--out", saved))
        if direct["selected"] != selected or not (saved / "report.html").exists():
            raise SystemExit(f"{kind}: the workflow selected {selected}, run {direct['selected']}")
        if late := [path.name for path in tools.parent.rglob("kiedra/**/__pycache__/*.nbi")]:
            raise SystemExit(f"{kind}: not precompiled: {', '.join(late)}")
        print(f"{kind}: complete, in {', '.join(waits)}; selected {panels}", flush=True)
        run(*pip, "uninstall", "--yes", "orange3-kiedra")


def check_lowest(work: Path) -> None:
    clone, tools = clone_and_tools(work)
    bounds = re.findall(r'"([\w-]+)>=([\d.]+)', (clone / "setup.py").read_text(encoding="utf-8"))
    (work / "lowest.txt").write_text("".join(f"{name}=={version}\n" for name, version in bounds))
    install = "install", "--quiet", "--constraint", work / "lowest.txt", "--editable", ".[test]"
    subprocess.run([tools / "pip", *install], cwd=clone, check=True)
    tests = tools / "pytest", "-q", "--numprocesses", "2", "--dist", "loadfile"
    subprocess.run(tests, cwd=clone, env={**os.environ, "OMP_NUM_THREADS": "1"}, check=True)


def index_options(pip: Path) -> list[str]:
    """pip's settings of where packages come from, which uv does not read."""
    listed = subprocess.check_output([pip, "config", "list"], text=True)
    found = re.findall(r"(?m)^(?:global|:env:)\.((?:extra-)?index-url|cert)='(.*)'$", listed)
    settings = dict(found)  # the environment is listed last, and overrules the files
    options = ["--index-strategy=unsafe-best-match"]  # the newest of all indexes, as with pip
    for name, value in settings.items():
        options += [f"--{name}={each}" for each in ([value] if name == "cert" else value.split())]
    return options


def check_platforms(work: Path) -> None:
    clone, tools = clone_and_tools(work)
    subprocess.run([tools / "pip", "install", "--quiet", "uv"], check=True)
    # pip's own --platform would evaluate the markers for this machine.
    resolve = [tools / "uv", "pip", "compile", "--quiet", "--no-header", "--no-annotate"]
    resolve += ["--python", tools / "python", *index_options(tools / "pip")]
    surprises = []
    for platform, known in PLATFORMS.items():
        there = *resolve, "--python-platform", platform
        extras = "--extra", "dask", "--extra", "genomes"
        pins = subprocess.check_output([*there, "setup.py", *extras], cwd=clone, text=True).split()
        print(f"{platform}: {len(pins)} libraries", flush=True)
        # One by one, since uv would stop at the first, or go back to a version with a wheel.
        for pin in pins:
            wheel_only = *there, "--no-deps", "--only-binary", ":all:", "-"
            if subprocess.run(wheel_only, input=pin, capture_output=True, text=True).returncode:
                name = pin.partition("==")[0]
                remark = "pure Python" if name in PURE_PYTHON else "known" if name in known else ""
                print(f"  {pin} has no wheel ({remark or 'unexpected'})", flush=True)
                surprises += [f"{pin} on {platform}"] * (not remark)
    if surprises:
        raise SystemExit(f"These may need a compiler: {', '.join(surprises)}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    modes = parser.add_mutually_exclusive_group()
    modes.add_argument("--lowest", dest="mode", action="store_const", const=check_lowest)
    modes.add_argument("--platforms", dest="mode", action="store_const", const=check_platforms)
    mode = parser.parse_args().mode or check
    with tempfile.TemporaryDirectory(prefix="kiedra-") as folder:
        mode(Path(folder))
