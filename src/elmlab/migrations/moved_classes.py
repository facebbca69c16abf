"""Keep the modules that older pickles name importable, although their classes have moved or gone.

`elmlab/__init__.py` installs the finder, since a pickle's loader is not ours. It answers only for these names.
"""

from importlib import import_module
from importlib.machinery import ModuleSpec
from types import ModuleType

_MODEL = "elmlab.models.model.TableModel"
_ATTRIBUTES = "types.SimpleNamespace"  # It takes a dataclass's fields, which `table_models.py` translates.
_VALUE = "builtins.str"  # It takes an enumeration's value.

# For each module that is gone, what stands in for each of its classes.
_STAND_INS = {
    "elmlab.data.encoding": {"ColumnEncoding": _ATTRIBUTES},
    "elmlab.models.estimators": {"TableRegressor": _MODEL, "TableClassifier": _MODEL},
    "elmlab.models.inputs": {"Inputs": _ATTRIBUTES},
    "elmlab.models.table_model": {"TableModel": _ATTRIBUTES, "Form": _VALUE},
    "elmlab.study.preparation": {"InputForm": _VALUE},
}


class MovedModules:
    """A finder and loader of modules, for `sys.meta_path`."""

    def find_spec(self, name: str, path: object = None, target: object = None) -> ModuleSpec | None:
        return ModuleSpec(name, self) if name in _STAND_INS else None  # type: ignore[arg-type]

    def create_module(self, spec: ModuleSpec) -> None:
        """Leave it to Python to make the empty module."""

    def exec_module(self, module: ModuleType) -> None:
        for name, path in _STAND_INS[module.__name__].items():
            home, _, stand_in = path.rpartition(".")
            setattr(module, name, getattr(import_module(home), stand_in))
