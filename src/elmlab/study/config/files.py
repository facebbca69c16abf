"""Layer the config files, and check the result against the schema."""

import os
import re
from collections.abc import Iterable, Mapping
from functools import reduce
from operator import getitem
from pathlib import Path
from typing import Any

import jsonschema
import yaml

from elmlab.common.errors import InputError, config_error, nearest
from elmlab.common.files import PROJECT, read_yaml
from elmlab.common.mappings import merged
from elmlab.migrations.configs import current_config
from elmlab.study.config.limits import MAX_DEPTH, MAX_FILE_BYTES, check_size

Settings = dict[str, Any]  # keys and values as a config spells them

_EXPONENT = r"[-+]?\d+\.?\d*[eE][-+]?\d+"  # YAML 1.1 takes 1e-3 for text.
_SCALAR = rf"(?i:true|false|null)|[-+]?\d*\.?\d+|{_EXPONENT}"  # --config gives every nested value as text.
_WHOLE_DEFINITION = {"methods": {"estimator"}, "studies": {"datasets", "methods"}}
_TYPE_NAMES = {
    "integer": "a whole number",
    "number": "a number",
    "string": "text",
    "boolean": "true or false",
    "array": "a list",
    "object": "a mapping",
    "null": "nothing",
}


def local_config_files() -> list[Path]:
    return [path for path in [Path("config.yaml")] if path.is_file()]


def read_settings(files: Iterable[Path] = (), overrides: Mapping[str, Any] | None = None) -> Settings:
    """Return the packaged config, overlaid by `files` and then by the `overrides` of the command line.

    Paths in a file start from its folder; in the result they start from the current one.
    """
    files = list(files)
    check_size(overrides)
    layers = [_read_layer(path) for path in [PROJECT / "config.yaml", *files]]
    layers.append(_with_typed_arguments(overrides or {}, _SCALAR))
    settings: Settings = reduce(_overlaid, map(current_config, layers))
    _conform_to_schema(settings)
    for name, source in settings["datasets"].items():
        if ("path" in source) == ("url" in source):
            raise config_error(["datasets", name], "give either a path or a url.")
    folders = [*settings.get("method_paths", []), *(os.path.relpath(path.parent) for path in reversed(files)), "."]
    return settings | {"method_paths": list(dict.fromkeys(folders))}


def _overlaid(base: Settings, layer: Settings) -> Settings:
    """Merge a layer into the earlier ones. A method or a study that it defines whole inherits nothing from them."""
    settings = merged(base, layer)
    for section, defining_keys in _WHOLE_DEFINITION.items():
        if not isinstance(layer.get(section), dict):
            continue
        for name, definition in layer[section].items():
            if isinstance(definition, dict) and definition.keys() >= defining_keys:
                settings[section][name] = definition
    return settings


def _read_layer(path: Path) -> Settings:
    if path.stat().st_size > MAX_FILE_BYTES:
        raise InputError(f"Config error in {path}: it is larger than the limit of {MAX_FILE_BYTES >> 20} MB.")
    try:
        check_size(yaml.compose(path.read_bytes(), yaml.SafeLoader))
        layer = read_yaml(path) or {}
    except RecursionError:
        raise InputError(f"Config error in {path}: it is nested more than {MAX_DEPTH} levels deep.") from None
    except yaml.YAMLError as error:
        raise InputError(f"Config error in {path}: {' '.join(str(error).split())}") from error
    if not isinstance(layer, dict):
        raise InputError(f"Config error in {path}: expected keys and values.")
    layer = _with_typed_arguments(layer, _EXPONENT)

    def from_here(place: Any) -> Any:
        return os.path.relpath(path.parent / Path(place).expanduser()) if isinstance(place, str) else place

    for source in layer["datasets"].values() if isinstance(layer.get("datasets"), dict) else ():
        for key in {"path", "test_path"} & set(source if isinstance(source, dict) else ()):
            source[key] = from_here(source[key])
    if isinstance(layer.get("method_paths"), list):
        layer["method_paths"] = list(map(from_here, layer["method_paths"]))
    return layer


def _parsed(text: str) -> Any:
    return float(text) if re.fullmatch(_EXPONENT, text) else yaml.safe_load(text.lower())


def _with_typed_arguments(value: Any, pattern: str, is_argument: bool = False) -> Any:
    """Return a copy with text keys. An estimator's arguments are typed by their spelling, since the schema cannot."""
    if isinstance(value, Mapping):
        return {
            str(key): _with_typed_arguments(item, pattern, is_argument or key in ("arguments", "vary", "tune"))
            for key, item in value.items()
        }
    if isinstance(value, list):
        return [_with_typed_arguments(item, pattern, is_argument) for item in value]
    return _parsed(value) if is_argument and isinstance(value, str) and re.fullmatch(pattern, value) else value


def _conform_to_schema(settings: Settings) -> None:
    """Validate the settings against the schema, converting text to numbers and flags in place.

    Text is converted only where the schema refuses it as text, so a column may be called 4E2.
    """
    standard = jsonschema.Draft202012Validator  # It would let 10.0 pass as an integer, unconverted.
    types = standard.TYPE_CHECKER.redefine("integer", lambda _, value: type(value) is int)
    strict = jsonschema.validators.extend(standard, type_checker=types)
    validator = strict(read_yaml(PROJECT / "workflow" / "schemas" / "config.schema.yaml"))
    errors = list(validator.iter_errors(settings))
    for error in errors:
        if error.absolute_path and "propertyNames" not in error.absolute_schema_path:
            *parents, key = error.absolute_path
            is_scalar = isinstance(error.instance, str) and re.fullmatch(_SCALAR, error.instance)
            value = _parsed(error.instance) if is_scalar else error.instance
            is_whole = isinstance(value, float) and value.is_integer()
            reduce(getitem, parents, settings)[key] = (
                int(value) if is_whole and "integer" in error.schema.get("type", ()) else value
            )
    if errors and (remaining := list(validator.iter_errors(settings))):
        # A misspelt key also makes the right one missing; the misspelling is the cause.
        raise _explain(min(remaining, key=lambda error: error.validator != "additionalProperties"))


def _explain(error: Any) -> InputError:
    key, value, rule = list(error.absolute_path), error.instance, error.validator_value
    match error.validator:
        case "additionalProperties":
            known = error.schema["properties"]
            unknown = next(name for name in value if name not in known)
            return config_error([*key, unknown], f"unknown key; {nearest(unknown, known)}")
        case "enum":
            return config_error(key, f"{value!r} is not one of {', '.join(map(str, rule))}; {nearest(value, rule)}")
        case "maximum":
            return config_error(key, f"{value!r} is more than the limit of {rule:,}.")
        case "minimum":
            return config_error(key, f"{value!r} is impossible; the nearest valid value is {rule}.")
        case "exclusiveMinimum" | "exclusiveMaximum":
            side = "above" if error.validator == "exclusiveMinimum" else "below"
            return config_error(key, f"{value!r} is impossible; it must be {side} {rule}.")
        case "type":
            expected = " or ".join(_TYPE_NAMES[name] for name in ([rule] if isinstance(rule, str) else rule))
            return config_error(key, f"expected {expected}, got {value!r}.")
        case "pattern":
            return config_error(key, f"{value!r} is not {error.schema['description']}.")
    return config_error(key, f"{error.message}.")
