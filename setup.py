import runpy
import subprocess
import sys
from pathlib import Path

from setuptools import find_namespace_packages, setup
from setuptools.command.build_py import build_py

HERE = Path(__file__).parent
PACKAGE = "orangecontrib.kiedra"
README = HERE / "README.md"
LINUX_ARM = 'sys_platform == "linux" and platform_machine == "aarch64"'
NOT_LINUX_ARM = 'sys_platform != "linux" or platform_machine != "aarch64"'


class BuildWithKernels(build_py):
    def run(self):
        super().run()
        root = HERE if self.editable_mode else self.build_lib
        # If this fails, the first study compiles them.
        subprocess.run(
            [sys.executable, "-B", "-m", f"{PACKAGE}.precompiling"], cwd=root, check=False
        )


setup(
    name="orange3-kiedra",
    version=runpy.run_path(str(HERE / "orangecontrib/kiedra/__init__.py"))["__version__"],
    description="Find the few features that predict an outcome, and those that act together.",
    long_description=README.read_text(encoding="utf-8") if README.exists() else "",
    long_description_content_type="text/markdown",
    license="GPL-3.0-or-later",
    keywords=["orange3 add-on", "feature selection", "epistasis", "estimation of distribution"],
    # Orange needs openTSNE, which has no wheel for 3.15; nor have pgenlib and cyvcf2.
    python_requires=">=3.14",
    packages=[
        *find_namespace_packages(
            include=[f"{PACKAGE}*"], exclude=["*.__pycache__", "*.precompiled"]
        ),
        f"{PACKAGE}.icons",
        f"{PACKAGE}.doc",
        f"{PACKAGE}.doc.widgets",
        f"{PACKAGE}.doc.images",
    ],
    package_dir={
        f"{PACKAGE}.icons": "icons",
        f"{PACKAGE}.doc": "doc",
    },
    cmdclass={"build_py": BuildWithKernels},
    package_data={"": ["*.svg", "*.md", "*.png", "*.ows", "*.jinja"]},
    # scripts/check_installs.py --lowest runs the tests on exactly these versions.
    install_requires=[
        "Orange3>=3.41",
        "orange-widget-base>=4.30",
        "orange-canvas-core>=0.2.11",
        "AnyQt>=0.2.3",
        # From 5.15.12 on, PyQt5 crashes as the canvas starts. It has no wheel for Linux on ARM.
        f"PyQt5>=5.15.11,<5.15.12; {NOT_LINUX_ARM}",
        f"PyQt6>=6.12; {LINUX_ARM}",
        "bed-reader>=1.3",
        "charset-normalizer>=3.5",
        "jinja2>=3.1",
        "joblib>=1.6",
        "llvmlite>=0.50",
        "markdown-it-py>=4.4",
        "matplotlib>=3.11",
        "msgspec>=0.23",
        "networkx>=3.7",
        "numba>=0.68",
        "numpy>=2.5",
        "pandas>=3.1",
        "pyqtgraph>=0.14",
        "python-calamine>=0.12",
        # Orange passes `probability` to SVC, which 1.11 removes.
        "scikit-learn>=1.9,<1.11",
        "scipy>=1.18",
        "threadpoolctl>=3.8",
        "tqdm>=4.70",
    ],
    extras_require={
        "test": [
            "hypothesis",
            "import-linter",
            "mypy",
            "openpyxl",
            "pytest",
            "pytest-qt",
            "pytest-xdist",
            "ruff",
            "scikit-survival>=0.28",
            "statsmodels",
        ],
        # pgenlib and cyvcf2 have no wheels for Windows.
        "genomes": ["cyvcf2>=0.35", "pgenlib>=0.95"],
        "dask": ["dask", "distributed"],
        "benchmarks": [
            "Boruta",
            "fast-select",
            "knockpy",
            "psutil",
            "scikit-survival>=0.28",
            "sklearn-genetic-opt",
        ],
    },
    entry_points={
        "console_scripts": [f"kiedra = {PACKAGE}.cli:main"],
        "orange3.addon": [f"Kiedra = {PACKAGE}"],
        "orange.widgets": [f"Kiedra = {PACKAGE}.widgets"],
        "orange.widgets.tutorials": [f"Kiedra = {PACKAGE}.workflows"],
        "orange.canvas.help": [f"html-index = {PACKAGE}.help:LOCATIONS"],
    },
)
