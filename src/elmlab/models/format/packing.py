"""Pack a fitted estimator as JSON and arrays, and unpack it. Unpacking runs no code that the file brings.

In the JSON, a mapping with one of these keys stands for something else:
- "array": an array that is stored beside it, under that name.
- "estimator": one of ours, with its arguments and its state.
- "pipeline": a Pipeline's steps.
- "skops": anything else, as an array of bytes in that format.
- "pairs": a mapping whose keys are no strings, or are among these.
"""

from typing import Any

import numpy as np
from sklearn.pipeline import Pipeline

import elmlab
from elmlab.common.errors import InputError
from elmlab.estimators.stored import VERSION_KEY
from elmlab.models.format import through_skops

_RESERVED_KEYS = {"array", "estimator", "pipeline", "skops", "pairs"}
Arrays = dict[str, np.ndarray]


def _our_classes() -> dict[str, Any]:
    exported = {f"elmlab.{name}": getattr(elmlab, name) for name in elmlab.__all__}
    return {path: item for path, item in exported.items() if hasattr(item, "fit")}


def is_ours(estimator: Any) -> bool:
    """Return whether the estimator is one of elmlab's own. A subclass is not, since a file cannot hold its code."""
    return type(estimator) in _our_classes().values()


def check_storable(estimator: Any) -> None:
    """Raise an InputError if a model file cannot hold the estimator, as far as that shows before its fit."""
    pack(estimator, "", {})


def _is_state(name: str) -> bool:
    return name == VERSION_KEY or (name.endswith("_") and not name.startswith("_"))


def _pack_ours(estimator: Any, prefix: str, arrays: Arrays) -> dict[str, Any]:
    arguments = estimator.get_params(deep=False)
    if isinstance(arguments.get("random_state"), np.random.Generator | np.random.RandomState):
        arguments["random_state"] = None  # It was shared with the program that made it, and has moved on.
    state = {name: value for name, value in estimator.__getstate__().items() if _is_state(name)}
    packed = {
        "estimator": f"elmlab.{type(estimator).__name__}",
        "arguments": {name: pack(value, f"{prefix}arguments/{name}", arrays) for name, value in arguments.items()},
        "state": {name: pack(value, prefix + name, arrays) for name, value in state.items()},
    }
    output = getattr(estimator, "_sklearn_output_config", None)  # from a transformer's `set_output`
    return packed | ({"output": output["transform"]} if output else {})


def pack(value: Any, name: str, arrays: Arrays) -> Any:
    """Return the value in a form for JSON. Its arrays are added to `arrays`, under names that start with `name`."""
    prefix = f"{name}/" if name else ""
    if is_ours(value):
        return _pack_ours(value, prefix, arrays)
    if type(value) is Pipeline:
        return {"pipeline": pack(value.steps, f"{prefix}steps", arrays)}
    if isinstance(value, np.ndarray):
        holds_text = value.dtype == object  # the names of the columns, or the classes
        arrays[name] = value.astype(str) if holds_text else value
        return {"array": name} | ({"of_objects": True} if holds_text else {})
    if isinstance(value, list | tuple | range):
        return [pack(item, f"{prefix}{position}", arrays) for position, item in enumerate(value)]
    if isinstance(value, dict):
        if all(isinstance(key, str) for key in value) and not _RESERVED_KEYS & value.keys():
            return {key: pack(item, prefix + key, arrays) for key, item in value.items()}
        return {"pairs": pack(list(value.items()), name, arrays)}
    if isinstance(value, np.generic):
        return value.item()
    if isinstance(value, str | int | float | None):
        return value
    arrays[f"{prefix}skops"] = np.frombuffer(through_skops.dumps(value), np.uint8)
    return {"skops": f"{prefix}skops"}


def _unpack_ours(packed: dict[str, Any], arrays: Arrays) -> Any:
    if not (estimator_class := _our_classes().get(packed["estimator"])):
        raise InputError(f"it names {packed['estimator']}, which is none of elmlab's own estimators.")
    estimator = estimator_class(**{name: unpack(value, arrays) for name, value in packed["arguments"].items()})
    state = {name: unpack(value, arrays) for name, value in packed["state"].items() if _is_state(name)}
    estimator.__setstate__(vars(estimator) | state)  # as from a pickle, so that an older state is migrated
    return estimator.set_output(transform=packed["output"]) if "output" in packed else estimator


def unpack(packed: Any, arrays: Arrays) -> Any:
    match packed:
        case {"estimator": _}:
            return _unpack_ours(packed, arrays)
        case {"pipeline": steps}:
            return Pipeline(list(map(tuple, unpack(steps, arrays))))
        case {"skops": name}:
            return through_skops.loads(arrays[name].tobytes())
        case {"array": name}:
            return arrays[name].astype(object) if packed.get("of_objects") else arrays[name]
        case {"pairs": pairs}:
            return dict(unpack(pairs, arrays))
        case dict():
            return {key: unpack(item, arrays) for key, item in packed.items()}
        case list():
            return [unpack(item, arrays) for item in packed]
    return packed
