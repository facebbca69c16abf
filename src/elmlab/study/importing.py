"""From an import path and arguments to an estimator."""

import inspect
import re
import sys
from collections.abc import Iterable
from importlib import import_module
from pathlib import Path
from typing import Any


def add_method_paths(folders: Iterable[str]) -> None:
    """Last on the search path, so that a stray file beside the config cannot shadow an installed package."""
    sys.path += [path for folder in folders if (path := str(Path(folder).resolve())) not in sys.path]


def is_import_path(text: str) -> bool:
    return bool(re.fullmatch(r"\w+([.:]\w+)+", text))


def split_path(path: str) -> tuple[str, str]:
    """The module and the name in `module.Name`, `module:Name` or `module.py:Name`."""
    module, _, name = path.replace(".py:", ".").replace(":", ".").rpartition(".")
    return module, name


def load_class(path: str) -> Any:
    module, name = split_path(path)
    return getattr(import_module(module), name)


def build(path: str, arguments: dict[str, Any], seed: int | None = None) -> Any:
    """The seed goes to every `random_state` that the arguments leave open, those of nested estimators too."""
    factory = load_class(path)
    if "random_state" in inspect.signature(factory).parameters:
        arguments = {"random_state": seed, **arguments}
    estimator = factory(**arguments)
    if seed is not None and hasattr(estimator, "get_params"):
        nested = [k for k, v in estimator.get_params().items() if k.endswith("random_state") and v is None]
        if nested:
            estimator.set_params(**dict.fromkeys(nested, seed))
    return estimator
