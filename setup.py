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
    install_requires=[
        "Orange3>=3.40",
        "orange-widget-base",
        "orange-canvas-core>=0.2.11",
        "AnyQt",
        # From 5.15.12 on, PyQt5 crashes as the canvas starts. It has no wheel for Linux on ARM.
        f"PyQt5<5.15.12; {NOT_LINUX_ARM}",
        f"PyQt6; {LINUX_ARM}",
        "bed-reader",
        "charset-normalizer",
        "jinja2",
        "joblib>=1.4",
        "markdown-it-py",
        "matplotlib",
        "msgspec",
        "networkx",
        "numba>=0.61",
        "numpy>=2",
        "pandas",
        "pyqtgraph",
        "python-calamine",
        # Orange passes `probability` to SVC, which 1.11 removes.
        "scikit-learn>=1.6,<1.11",
        "scipy>=1.13",
        "threadpoolctl",
        "tqdm",
    ],
    extras_require={
        "test": [
            "hypothesis",
            "import-linter",
            "mypy",
            "pytest",
            "pytest-qt",
            "pytest-xdist",
            "ruff",
        ],
        "dask": ["dask", "distributed"],
        "benchmarks": ["Boruta", "fast-select", "psutil", "sklearn-genetic-opt"],
    },
    entry_points={
        "console_scripts": [f"kiedra = {PACKAGE}.cli:main"],
        "orange3.addon": [f"Kiedra = {PACKAGE}"],
        "orange.widgets": [f"Kiedra = {PACKAGE}.widgets"],
        "orange.widgets.tutorials": [f"Kiedra = {PACKAGE}.workflows"],
        "orange.canvas.help": [f"html-index = {PACKAGE}.help:LOCATIONS"],
    },
)
