"""Handle estimators nested in another's arguments, such as a Pipeline's steps. Each is written like a method."""

from collections.abc import Callable, Mapping
from typing import Any

from elmlab.common.importing import split_path

Nested = Mapping[str, Any]


def is_nested(value: Any) -> bool:
    has_its_keys = isinstance(value, Mapping) and value.keys() <= {"estimator", "arguments"}
    return has_its_keys and isinstance(value.get("estimator"), str) and isinstance(value.get("arguments", {}), Mapping)


def with_nested_replaced(value: Any, replacement: Callable[[Nested], Any]) -> Any:
    """Return a copy of `value` with its outermost nested estimators replaced."""
    if is_nested(value):
        return replacement(value)
    if isinstance(value, Mapping):
        return {key: with_nested_replaced(item, replacement) for key, item in value.items()}
    return [with_nested_replaced(item, replacement) for item in value] if isinstance(value, list) else value


def outermost_nested(value: Any) -> list[Nested]:
    found: list[Nested] = []
    with_nested_replaced(value, found.append)
    return found


def spelled(value: Any) -> str:
    """Return an argument's value as text for a label or a table. An estimator is written as SVR(C=10)."""
    if not is_nested(value):
        return str(value)
    arguments = ", ".join(f"{name}={spelled(item)}" for name, item in value.get("arguments", {}).items())
    return f"{split_path(value['estimator'])[1]}({arguments})"
