"""Check the merged config against its typed settings, and put the first mistake into one line."""

import re
from collections.abc import Mapping
from typing import Any, NamedTuple

import yaml
from pydantic import ValidationError
from pydantic_core import ErrorDetails

from elmlab.common.errors import InputError, config_error, nearest
from elmlab.study.config.settings import ConfigSettings

EXPONENT = r"[-+]?\d+\.?\d*[eE][-+]?\d+"  # YAML 1.1 takes 1e-3 for text.
SCALAR = rf"(?i:true|false|null)|[-+]?\d*\.?\d+|{EXPONENT}"  # --config gives every nested value as text.

_ESTIMATORS_KEYS = ("arguments", "vary", "tune")  # Their values have no declared type.
# What a key takes, by the type of pydantic's error.
_EXPECTED = {
    "int_type": "a whole number",
    "float_type": "a number",
    "string_type": "text",
    "bool_type": "true or false",
    "list_type": "a list",
    "sequence_str": "a list",
    "is_instance_of": "a list",
    "dict_type": "a mapping",
    "model_type": "a mapping",
    "none_required": "nothing",
}


class _Mistake(NamedTuple):
    keys: tuple[str | int, ...]  # the path to the value
    error: ErrorDetails


def with_typed_arguments(value: Any, pattern: str, is_argument: bool = False) -> Any:
    """Return a copy with text keys, in which an estimator's arguments that match `pattern` are numbers or flags."""
    if isinstance(value, Mapping):
        return {
            str(key): with_typed_arguments(item, pattern, is_argument or key in _ESTIMATORS_KEYS)
            for key, item in value.items()
        }
    if isinstance(value, list):
        return [with_typed_arguments(item, pattern, is_argument) for item in value]
    if is_argument and isinstance(value, str) and re.fullmatch(pattern, value):
        return _parsed(value)
    return value


def _parsed(text: str) -> Any:
    return float(text) if re.fullmatch(EXPONENT, text) else yaml.safe_load(text.lower())


def checked(config: dict[str, Any]) -> ConfigSettings:
    """Return the typed settings, or raise an InputError that names the key.

    Text becomes a number or a flag, in `config` too, only where it is refused as text. So a column may be called 4E2.
    """
    while True:
        try:
            return ConfigSettings.model_validate(config)
        except ValidationError as refusal:
            mistakes = [_Mistake(_keys_of(error, config), error) for error in refusal.errors()]
        converted = [_convert(mistake, config) for mistake in mistakes]
        if not any(converted):
            raise _explained(mistakes)


def _keys_of(error: ErrorDetails, config: dict[str, Any]) -> tuple[str | int, ...]:
    """Return the path to the refused value. Pydantic's own also names each branch of a union that it tried."""
    location = error["loc"]
    if location[-1:] == ("[key]",):  # The key itself is refused, which is a mistake of its mapping.
        location = location[:-2]

    keys = []
    value: Any = config
    for key in location:
        is_in_mapping = isinstance(value, dict) and key in value
        is_in_list = isinstance(value, list) and isinstance(key, int)
        if is_in_mapping or is_in_list:
            keys.append(key)
            value = value[key]
    return tuple(keys)


def _convert(mistake: _Mistake, config: dict[str, Any]) -> bool:
    """Convert a value of the wrong type in place, if it can be read as another, and return whether it was."""
    kind = mistake.error["type"]
    if kind not in _EXPECTED and kind != "literal_error":
        return False

    *outer_keys, key = mistake.keys
    parent: Any = config
    for outer_key in outer_keys:
        parent = parent[outer_key]
    value = parent[key]

    if isinstance(value, str) and re.fullmatch(SCALAR, value):
        parent[key] = _parsed(value)
    elif kind == "int_type" and isinstance(value, float) and value.is_integer():
        parent[key] = int(value)
    return type(parent[key]) is not type(value)


def _explained(mistakes: list[_Mistake]) -> InputError:
    for keys, error in mistakes:
        if error["type"] == "unknown_key":  # A misspelt key may be the cause of the other mistakes.
            return config_error([*keys, error["ctx"]["key"]], error["msg"])

    # A key that takes several types has an error for each. One from inside the value shows which type was meant.
    keys = mistakes[0].keys
    for mistake in mistakes:
        if mistake.keys[: len(keys)] == keys:
            keys = mistake.keys
    return config_error(keys, _problem([mistake.error for mistake in mistakes if mistake.keys == keys]))


def _problem(errors: list[ErrorDetails]) -> str:
    """Word the errors of one value. A broken limit says more than a wrong choice, and that more than a wrong type."""
    value = errors[0]["input"]
    choices = []
    expected = []
    for error in errors:
        if error["type"] == "missing":
            return f"{error['loc'][-1]!r} is a required property."
        if error["type"] == "value_error":
            return str(error["ctx"]["error"])
        if error["type"] == "literal_error":
            choices = re.findall(r"'(.*?)'", error["ctx"]["expected"])
            expected += [repr(choice) for choice in choices]
        else:
            expected.append(_EXPECTED.get(error["type"], "another value"))

    if choices and (isinstance(value, str) or len(errors) == 1):
        return f"{value!r} is not one of {', '.join(choices)}; {nearest(value, choices)}"
    if "a number" in expected and "a whole number" in expected:
        expected.remove("a whole number")
    *others, last = dict.fromkeys(expected)
    in_words = f"{', '.join(others)} or {last}" if others else last
    return f"expected {in_words}, got {value!r}."
