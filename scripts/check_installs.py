"""Install the committed tree from a wheel, an sdist and a git URL, and use each installation.

python scripts/check_installs.py [--lowest]

All happens outside the checkout, in one new environment that also holds another Orange add-on.
With --lowest, it instead runs the tests on the lowest version that setup.py allows of each library.
"""

import json
import os
import re
import subprocess
import sys
import tempfile
import venv
from pathlib import Path

CHECKOUT = Path(__file__).resolve().parents[1]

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


def check(work: Path) -> None:
    environment = {key: value for key, value in os.environ.items() if key != "PYTHONPATH"}
    environment["XDG_CACHE_HOME"] = str(work / "cache")

    def run(*command: str | Path) -> str:
        return subprocess.check_output(command, cwd=work, env=environment, text=True)

    clone, tools = work / "clone", work / "environment" / "bin"
    run("git", "clone", "--quiet", CHECKOUT, clone)
    venv.create(tools.parent, with_pip=True)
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
        selected = json.loads(run(tools / "kiedra", "workflow", "kiedra", "--json"))["selected"]
        heart = next(tools.parent.rglob("Orange/datasets/heart_disease.tab"))
        saved = work / kind
        direct = json.loads(run(tools / "kiedra", "run", heart, "--json", "--out", saved))
        if not selected or direct["selected"] != selected or not (saved / "report.html").exists():
            raise SystemExit(f"{kind}: the workflow selected {selected}, run {direct['selected']}")
        print(f"{kind}: complete; selected {', '.join(selected)}", flush=True)
        run(*pip, "uninstall", "--yes", "orange3-kiedra")


def check_lowest(work: Path) -> None:
    clone, tools = work / "clone", work / "environment" / "bin"
    subprocess.run(["git", "clone", "--quiet", CHECKOUT, clone], check=True)
    venv.create(tools.parent, with_pip=True)
    bounds = re.findall(r'"([\w-]+)>=([\d.]+)', (clone / "setup.py").read_text())
    (work / "lowest.txt").write_text("".join(f"{name}=={version}\n" for name, version in bounds))
    install = "install", "--quiet", "--constraint", work / "lowest.txt", "--editable", ".[test]"
    subprocess.run([tools / "pip", *install], cwd=clone, check=True)
    tests = tools / "pytest", "-q", "--numprocesses", "2", "--dist", "loadfile"
    subprocess.run(tests, cwd=clone, env={**os.environ, "OMP_NUM_THREADS": "1"}, check=True)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory(prefix="kiedra-") as folder:
        (check_lowest if "--lowest" in sys.argv else check)(Path(folder))
