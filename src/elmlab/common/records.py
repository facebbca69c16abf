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


def to_plain(value: Any) -> Any:
    """Return the value with a dict in place of each record, at any depth of dicts, lists and tuples."""
    kind = type(value)
    if _TYPES.get(kind.__name__) is kind:
        fields = {name: to_plain(getattr(value, name)) for name in _field_names(value)}
        return plain_record(kind.__name__, **fields)
    if kind is dict:
        return {key: to_plain(item) for key, item in value.items()}
    if kind in (list, tuple):
        return kind(map(to_plain, value))
    return value


def from_plain(value: Any, import_more: Callable[[], object] | None = None) -> Any:
    """Undo `to_plain`. `import_more` is called for a record whose class has not been imported."""
    kind = type(value)
    if kind in (list, tuple):
        return kind(from_plain(item, import_more) for item in value)
    if kind is not dict:
        return value

    fields = {key: from_plain(item, import_more) for key, item in value.items()}
    if not isinstance(fields.get(TYPE_KEY), str):  # A user's column or class may bear the key's name.
        return fields
    type_name = fields.pop(TYPE_KEY)
    if type_name not in _TYPES and import_more:
        import_more()
    if type_name not in _TYPES:
        raise ValueError(f"it holds a part of the unknown kind {type_name!r}")
    return _TYPES[type_name](**fields)
