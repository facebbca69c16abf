"""Turn the typed parts of a fitted model into plain data, and back.

A pickle or a model file then holds a record as a dict with its class's name, and names no module. So a record's class
can move freely, and a migration can change its fields without the old class.
"""

import dataclasses
from collections.abc import Callable
from enum import Enum
from typing import Any, TypeVar

Record = TypeVar("Record", bound=type)

TYPE_KEY = "__record__"  # in a record's dict: the name of its class
_TYPES: dict[str, type] = {}


def stored(record_type: Record) -> Record:
    """Declare a dataclass, NamedTuple or Enum to be part of the stored format, with its name and its fields."""
    known = _TYPES.setdefault(record_type.__name__, record_type)
    if known.__module__ != record_type.__module__:
        raise TypeError(f"{known.__module__} has a stored record called {known.__name__} already.")
    _TYPES[record_type.__name__] = record_type
    return record_type


def plain_record(type_name: str, /, **fields: Any) -> dict[str, Any]:
    """Return a record as it is stored."""
    return {TYPE_KEY: type_name, **fields}


def _field_names(record: Any) -> list[str]:
    if dataclasses.is_dataclass(record):
        return [field.name for field in dataclasses.fields(record)]
    return ["value"] if isinstance(record, Enum) else list(record._fields)


def _with_items_converted(value: Any, convert: Callable[[Any], Any], inside: set[int]) -> Any:
    """Return a dict, list or tuple with its items converted, or the very same one if none of them changes.

    A subclass's own attributes pass through here too. They keep their identity, and may hold themselves.
    """
    if type(value) not in (dict, list, tuple) or id(value) in inside:
        return value
    items = list(value.values()) if isinstance(value, dict) else value
    inside.add(id(value))
    converted = [convert(item) for item in items]
    inside.remove(id(value))
    if all(new is old for new, old in zip(converted, items, strict=True)):
        return value
    return dict(zip(value, converted, strict=True)) if isinstance(value, dict) else type(value)(converted)


def to_plain(value: Any) -> Any:
    """Return the value with a dict in place of each record, at any depth of dicts, lists and tuples."""
    inside: set[int] = set()

    def convert(item: Any) -> Any:
        type_name = type(item).__name__
        if _TYPES.get(type_name) is not type(item):
            return _with_items_converted(item, convert, inside)
        return plain_record(type_name, **{name: convert(getattr(item, name)) for name in _field_names(item)})

    return convert(value)


def from_plain(value: Any, import_more: Callable[[], object] | None = None) -> Any:
    """Undo `to_plain`. `import_more` is called for a record whose class has not been imported."""
    inside: set[int] = set()

    def convert(item: Any) -> Any:
        item = _with_items_converted(item, convert, inside)
        type_name = item.get(TYPE_KEY) if type(item) is dict else None
        if not isinstance(type_name, str):  # A user's column or class may bear the key's name.
            return item
        if type_name not in _TYPES and import_more:
            import_more()
        if type_name not in _TYPES:
            raise ValueError(f"it holds a part of the unknown kind {type_name!r}")
        return _TYPES[type_name](**{name: field for name, field in item.items() if name != TYPE_KEY})

    return convert(value)
