"""Kiedra: which few features predict an outcome, which act together, and how sure that is."""

from importlib import import_module
from typing import Any

__version__ = "0.2.0"

# Loaded on first use, so that Orange's start and `kiedra --help` do not wait for numba.
_HOMES = {
    "BMDA": "search",
    "UMDA": "search",
    "EBNA": "search",
    "PBIL": "search",
    "cGA": "search",
    "UMDAc": "search",
    "PBILc": "search",
    "TILDA": "search",
    "SVM": "wrapper.settings",
    "Findings": "study.findings",
    "PaperProtocol": "study.protocol",
    "Stopped": "stopping",
    "Kiedra": "study.estimator",
    "WrapperCost": "study.cost",
    "load_model": "study.model_file",
    "scan": "study.screening",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return sorted({*globals(), *__all__})
