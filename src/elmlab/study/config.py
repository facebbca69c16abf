"""Layer the config files, and check the result against the schema."""

import os
import re
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

import jsonschema
import yaml

from elmlab.common.errors import InputError, nearest
from elmlab.common.files import PROJECT, read_yaml

Config = dict[str, Any]
_FLOAT_THAT_YAML_MISSES = re.compile(r"[-+]?\d+\.?\d*[eE][-+]?\d+")
_TYPE_NAMES = {
    "integer": "a whole number",
    "number": "a number",
    "string": "text",
    "boolean": "true or false",
    "array": "a list",
    "object": "a mapping",
    "null": "nothing",
}


def config_error(key: Iterable[object], problem: str) -> InputError:
    return InputError(f"Config error at {'.'.join(map(str, key)) or 'the top level'}: {problem}")


def merged(base: Any, update: Any) -> Any:
    """Mappings merge; anything else is replaced."""
    if isinstance(base, Mapping) and isinstance(update, Mapping):
        return {**base, **{key: merged(base.get(key), value) for key, value in update.items()}}
    return update


def _typed(value: Any, parse_text: bool) -> Any:
    if isinstance(value, Mapping):
        return {str(key): _typed(item, parse_text) for key, item in value.items()}
    if isinstance(value, list):
        return [_typed(item, parse_text) for item in value]
    if isinstance(value, str) and _FLOAT_THAT_YAML_MISSES.fullmatch(value):
        return float(value)
    if isinstance(value, str) and parse_text and re.fullmatch(r"(?i)true|false|null|[-+]?\d*\.?\d+", value):
        return yaml.safe_load(value)
    return value


def _read_layer(path: Path) -> Config:
    try:
        layer = read_yaml(path) or {}
    except yaml.YAMLError as error:
        raise InputError(f"Config error in {path}: {' '.join(str(error).split())}") from error
    if not isinstance(layer, dict):
        raise InputError(f"Config error in {path}: expected keys and values.")
    layer = _typed(layer, parse_text=False)

    def from_here(place: Any) -> Any:
        return os.path.relpath(path.parent / Path(place).expanduser()) if isinstance(place, str) else place

    for source in layer["datasets"].values() if isinstance(layer.get("datasets"), dict) else ():
        if isinstance(source, dict) and "path" in source:
            source["path"] = from_here(source["path"])
    if isinstance(layer.get("method_paths"), list):
        layer["method_paths"] = list(map(from_here, layer["method_paths"]))
    return layer


def local_config_files() -> list[Path]:
    return [path for path in [Path("config.yaml")] if path.is_file()]


def load_config(files: Iterable[Path] = (), overrides: Mapping[str, Any] | None = None) -> Config:
    """The packaged config, then `files`, then `overrides`, whose nested values may have arrived as text.

    Paths in a file start from its folder; in the result they start from the current one.
    """
    config: Config = {}
    files = list(files)
    for path in [PROJECT / "config.yaml", *files]:
        config = merged(config, _read_layer(path))
    config = merged(config, _typed(overrides or {}, parse_text=True))
    schema = read_yaml(PROJECT / "workflow" / "schemas" / "config.schema.yaml")
    errors = jsonschema.Draft202012Validator(schema).iter_errors(config)
    # A misspelt key also makes the right one missing; the misspelling is the cause.
    if error := min(errors, key=lambda error: error.validator != "additionalProperties", default=None):
        raise _explain(error)
    for name, source in config["datasets"].items():
        if ("path" in source) == ("url" in source):
            raise config_error(["datasets", name], "give either a path or a url.")
    folders = [*config.get("method_paths", []), *(os.path.relpath(path.parent) for path in reversed(files)), "."]
    config["method_paths"] = list(dict.fromkeys(folders))
    return config


def _explain(error: Any) -> InputError:
    key, value, rule = list(error.absolute_path), error.instance, error.validator_value
    match error.validator:
        case "additionalProperties":
            known = error.schema["properties"]
            unknown = next(name for name in value if name not in known)
            return config_error([*key, unknown], f"unknown key; {nearest(unknown, known)}")
        case "enum":
            return config_error(key, f"{value!r} is not one of {', '.join(map(str, rule))}; {nearest(value, rule)}")
        case "minimum" | "maximum":
            return config_error(key, f"{value!r} is impossible; the nearest valid value is {rule}.")
        case "type":
            expected = " or ".join(_TYPE_NAMES[name] for name in ([rule] if isinstance(rule, str) else rule))
            return config_error(key, f"expected {expected}, got {value!r}.")
        case "pattern":
            return config_error(key, f"{value!r} is not {error.schema['description']}.")
    return config_error(key, f"{error.message}.")
