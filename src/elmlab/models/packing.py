"""A fitted estimator as JSON and arrays, and back. Unpacking runs no code that the file brings."""

from typing import Any

import numpy as np
from sklearn.base import BaseEstimator

import elmlab
from elmlab.common.errors import InputError


def storable_classes() -> dict[str, Any]:
    """A file can name none but the estimators that elmlab exports."""
    exported = {f"elmlab.{name}": getattr(elmlab, name) for name in elmlab.__all__}
    return {path: item for path, item in exported.items() if hasattr(item, "fit")}


def not_storable(path: str) -> InputError:
    return InputError(f"Model files hold elmlab's own estimators, not {path}, which would need a pickle.")


def _is_state(name: str) -> bool:
    return name.endswith("_") and not name.startswith("_")


def _pack(value: Any, name: str, arrays: dict[str, np.ndarray]) -> Any:
    """As JSON, in which {"array": name} stands for an array that has been moved to `arrays`."""
    if isinstance(value, BaseEstimator):  # a classifier's regressor
        return packed_estimator(value, f"{name}/", arrays)
    if isinstance(value, np.ndarray) and value.dtype == object:  # the names of the columns, or the classes
        value = value.astype(str)
    if isinstance(value, np.ndarray):
        arrays[name] = value
        return {"array": name}
    if isinstance(value, list):
        return [_pack(item, f"{name}/{position}", arrays) for position, item in enumerate(value)]
    if isinstance(value, dict):
        return {key: _pack(item, f"{name}/{key}", arrays) for key, item in value.items()}
    return value.item() if isinstance(value, np.generic) else value


def _unpack(value: Any, arrays: dict[str, np.ndarray]) -> Any:
    if isinstance(value, dict) and "estimator" in value:
        return unpacked_estimator(value, arrays)
    if isinstance(value, dict):
        return arrays[value["array"]] if "array" in value else {k: _unpack(v, arrays) for k, v in value.items()}
    return [_unpack(item, arrays) for item in value] if isinstance(value, list) else value


def packed_estimator(estimator: Any, prefix: str, arrays: dict[str, np.ndarray]) -> dict[str, Any]:
    state = {name: _pack(value, prefix + name, arrays) for name, value in vars(estimator).items() if _is_state(name)}
    return {"estimator": f"elmlab.{type(estimator).__name__}", "arguments": estimator.get_params(), "state": state}


def unpacked_estimator(packed: dict[str, Any], arrays: dict[str, np.ndarray]) -> Any:
    if not (estimator_class := storable_classes().get(packed["estimator"])):
        raise not_storable(packed["estimator"])
    estimator = estimator_class(**packed["arguments"])
    state = {name: _unpack(value, arrays) for name, value in packed["state"].items() if _is_state(name)}
    estimator.__setstate__(vars(estimator) | state)  # as from a pickle, so that an older state is migrated
    return estimator
