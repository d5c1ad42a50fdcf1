"""What keeps a workflow from running code of its own, in a process that only runs that workflow."""

from typing import NoReturn

from Orange.data import ContinuousVariable, DiscreteVariable, StringVariable, TimeVariable
from Orange.data.io import FileFormat, PickleReader
from Orange.widgets.data import owfile
from orangecanvas.scheme import Scheme
from orangecanvas.utils.pickle import RestrictedUnpickler

_REMEDY = "add --allow-code if you trust the workflow"
_RUN_CODE = ("OWPythonScript", "OWFeatureConstructor", "OWCurveFit", "OWLoadModel")


def allow_column_types() -> None:
    """File pickles each column's type. These constructors only check and store their arguments."""
    for kind in ContinuousVariable, DiscreteVariable, StringVariable, TimeVariable:
        RestrictedUnpickler.register_pickle_safe(kind)


def forbid_code(workflow: Scheme) -> None:
    """Call this before the widgets are made."""
    for node in workflow.nodes:
        if node.description.qualified_name.rpartition(".")[2] in _RUN_CODE:
            raise ValueError(f"{node.title} would run code from its settings; {_REMEDY}.")
    # File calls whatever its settings name as the reader, even os.system.
    readers = {reader.qualified_name(): reader for reader in FileFormat.formats}
    owfile.class_from_qualified_name = readers.__getitem__
    PickleReader.read = _refuse_pickle


def _refuse_pickle(_reader: PickleReader) -> NoReturn:
    raise ValueError(f"A pickled table can run code as it loads; {_REMEDY}.")
