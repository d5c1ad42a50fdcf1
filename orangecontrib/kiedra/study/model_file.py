"""A model as JSON, from which no code can run."""

import hashlib
import json
import os
import re
from pathlib import Path
from typing import Any

import msgspec
import numpy as np
from numpy.typing import NDArray

from orangecontrib.kiedra import __version__
from orangecontrib.kiedra.data.schema import Schema
from orangecontrib.kiedra.study.classes import ClassDecoder
from orangecontrib.kiedra.study.evaluator import Predictor
from orangecontrib.kiedra.study.model import PanelModel
from orangecontrib.kiedra.study.quantities import LineDecoder
from orangecontrib.kiedra.wrapper.classifiers import Majority, PairwiseSVM
from orangecontrib.kiedra.wrapper.encoding import Encoding
from orangecontrib.kiedra.wrapper.regressors import Constant, Expansion

# A kernel machine's support vectors are rows of the study, and the name has to say so.
MODEL_FILE = "model-with-patient-rows.json"
FORMAT = 1
_KIND = "Kiedra model"
_MACHINES = {"majority": Majority, "svm": PairwiseSVM, "constant": Constant, "kernel": Expansion}
_DECODERS = {"classes": ClassDecoder, "line": LineDecoder}
_ELEMENTS = re.compile(r"bool|str|u?int\d+|float\d+")


def can_be_saved(model: PanelModel) -> bool:
    """Another library's learner could only be pickled."""
    return type(model.predictor.trained) in _MACHINES.values()


def encode_model(model: PanelModel) -> bytes:
    """The content of a model's file."""
    parts = {
        "schema": model.schema,
        "columns": model.predictor.features,
        "encoding": model.predictor.encoding,
        "machine": _tagged(model.predictor.trained, _MACHINES),
        "decoder": _tagged(model.decoder, _DECODERS),
        "fingerprints": model.fingerprints,
    }
    content = json.loads(msgspec.json.encode(parts, enc_hook=_plain))
    head = {"kind": _KIND, "format": FORMAT, "version": __version__}
    return json.dumps({**head, "checksum": _checksum(content), "model": content}).encode() + b"\n"


def load_model(path: str | os.PathLike[str]) -> PanelModel:
    """The model in a folder of results, or in its own file.

    Raises
    ------
    ValueError
        With one sentence, if it is absent, damaged, of a later format, or no model at all.
    """
    file = Path(path, MODEL_FILE) if Path(path).is_dir() else Path(path)
    if not file.is_file():
        raise ValueError(f"There is no model at '{file}'; save one with kiedra run --out.")
    try:
        stored = json.loads(file.read_bytes())
    except ValueError, RecursionError:
        stored = None
    if not isinstance(stored, dict) or stored.get("kind") != _KIND:
        raise ValueError(
            f"'{file}' is no Kiedra model, or is damaged; give a study's folder of results."
        )
    if isinstance(number := stored.get("format"), int) and number > FORMAT:
        raise ValueError(f"The model '{file}' has format {number}; upgrade Kiedra to use it.")
    try:
        if number != FORMAT or stored["checksum"] != _checksum(stored["model"]):
            raise ValueError
        return _decoded(stored["model"])
    except (ValueError, TypeError, LookupError, AttributeError, OverflowError) as error:
        raise ValueError(
            f"The model '{file}' is damaged or was edited; copy it again, or repeat the study."
        ) from error


def _checksum(content: Any) -> str:
    """Of the values, so that other spacing or line ends do no harm."""
    return hashlib.sha256(json.dumps(content, sort_keys=True).encode()).hexdigest()


def _tagged(part: object, kinds: dict[str, Any]) -> dict[str, object]:
    return {next(name for name, kind in kinds.items() if type(part) is kind): part}


def _plain(value: NDArray[Any] | np.generic) -> Any:
    if isinstance(value, np.generic):
        return value.item()
    if value.dtype.kind in "biuf":
        return {value.dtype.name: value.tolist()}
    return {"str": value.astype(str).tolist()}


def _array(_kind: Any, stored: dict[str, Any]) -> NDArray[Any]:
    ((elements, values),) = stored.items()
    if not _ELEMENTS.fullmatch(elements):
        raise ValueError(elements)
    return np.array(values, elements)


def _decoded(content: dict[str, Any]) -> PanelModel:
    def read(stored: Any, kind: Any) -> Any:
        return msgspec.convert(stored, kind, dec_hook=_array)

    def read_tagged(key: str, kinds: dict[str, Any]) -> Any:
        ((name, stored),) = content[key].items()
        return read(stored, kinds[name])

    machine = read_tagged("machine", _MACHINES)
    if isinstance(machine, PairwiseSVM | Expansion) and not _stays_in_bounds(machine):
        raise ValueError
    model = PanelModel(
        read(content["schema"], Schema),
        Predictor(
            read(content["columns"], np.ndarray), read(content["encoding"], Encoding), machine
        ),
        read_tagged("decoder", _DECODERS),
        read(content["fingerprints"], np.ndarray),
    )
    model.decoder.values(model.predictor.predict(model.schema.low[None]))  # all parts must fit
    return model


def _stays_in_bounds(machine: PairwiseSVM | Expansion) -> bool:
    """Compiled code checks no index, and anyone can renew a checksum."""
    (kernel, used, factors, centre), (width, count) = machine.geometry, machine.support.shape
    runs = np.diff(kernel.ends, prepend=0)
    fits = (
        used.shape == factors.shape == (width,)
        and centre.shape[1:] == (1,)
        and machine.support.dtype == factors.dtype == centre.dtype == np.float32
        and (runs.dtype, runs.ndim) == (np.intp, 1)
        and bool(((runs > 0) & (runs % 4 == 0)).all())
        and runs.sum() == width
    )
    if isinstance(machine, Expansion):
        return fits
    classes, labels = len(machine.intercepts), machine.support_labels
    return (
        fits
        and (machine.intercepts.shape, machine.coef.shape) == ((classes,) * 2, (classes, count))
        and (labels.dtype, labels.shape) == (np.intp, (count,))
        and bool(((labels >= 0) & (labels < classes)).all())
    )
