import runpy
from pathlib import Path

from setuptools import find_namespace_packages, setup

HERE = Path(__file__).parent
PACKAGE = "orangecontrib.kiedra"
README = HERE / "README.md"
LINUX_ARM = 'sys_platform == "linux" and platform_machine == "aarch64"'
NOT_LINUX_ARM = 'sys_platform != "linux" or platform_machine != "aarch64"'

setup(
    name="orange3-kiedra",
    version=runpy.run_path(str(HERE / "orangecontrib/kiedra/__init__.py"))["__version__"],
    description="Find the few features that predict an outcome, and those that act together.",
    long_description=README.read_text(encoding="utf-8") if README.exists() else "",
    long_description_content_type="text/markdown",
    license="GPL-3.0-or-later",
    keywords=["orange3 add-on", "feature selection", "epistasis", "estimation of distribution"],
    python_requires=">=3.11",
    packages=[
        *find_namespace_packages(include=[f"{PACKAGE}*"], exclude=["*.__pycache__"]),
        f"{PACKAGE}.icons",
        f"{PACKAGE}.doc",
        f"{PACKAGE}.doc.widgets",
        f"{PACKAGE}.doc.images",
    ],
    package_dir={
        f"{PACKAGE}.icons": "icons",
        f"{PACKAGE}.doc": "doc",
    },
    package_data={"": ["*.svg", "*.md", "*.png", "*.ows", "*.jinja"]},
    # scripts/check_installs.py --lowest runs the tests on exactly these versions.
    install_requires=[
        "Orange3>=3.40",
        "orange-widget-base>=4.30",
        "orange-canvas-core>=0.2.11",
        "AnyQt>=0.2",
        # From 5.15.12 on, PyQt5 crashes as the canvas starts. It has no wheel for Linux on ARM.
        f"PyQt5>=5.15.10,<5.15.12; {NOT_LINUX_ARM}",
        f"PyQt6>=6.7; {LINUX_ARM}",
        "bed-reader>=1.0.5",
        "charset-normalizer>=3.3",
        "jinja2>=3.1",
        "joblib>=1.4",
        "llvmlite>=0.44",
        "markdown-it-py>=3",
        "matplotlib>=3.9",
        "msgspec>=0.18.6",
        "networkx>=3.2",
        "numba>=0.61",
        "numpy>=2",
        "pandas>=2.2.2",
        "pyqtgraph>=0.13.7",
        "python-calamine>=0.12",
        # Orange passes `probability` to SVC, which 1.11 removes.
        "scikit-learn>=1.6.1,<1.11",
        "scipy>=1.13.1",
        "threadpoolctl>=3.5",
        "tqdm>=4.66",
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
            "scikit-survival>=0.24",
            "statsmodels",
        ],
        # pgenlib and cyvcf2 have no wheels for Windows.
        "genomes": ["cyvcf2>=0.31", "pgenlib>=0.94"],
        "dask": ["dask", "distributed"],
        "benchmarks": [
            "Boruta",
            "fast-select",
            "knockpy",
            "psutil",
            "scikit-survival>=0.24",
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
