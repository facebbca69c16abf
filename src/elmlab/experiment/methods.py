"""From an import path and arguments to an estimator."""

import inspect
from importlib import import_module
from typing import Any


def load_class(path: str) -> Any:
    module, _, name = path.replace(":", ".").rpartition(".")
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
