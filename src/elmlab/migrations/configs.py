"""Bring a config to the current format. A config states no version, so only what cannot be current is changed.

These functions see a config before it is checked. They leave whatever has the wrong shape to that check.
"""

import re
from typing import Any

from elmlab.common.errors import config_error

_IMPORT_PATH = re.compile(r"\w+([.:]\w+)+")  # It may have a colon, as in module:Name or module.py:Name.
# The ELMs' arguments that take an import path. In any other, such as XGBoost's "reg:gamma", a colon is plain text.
_CODE_ARGUMENTS = ("activation", "init", "layer", "combiner")


def current_config(config: dict[str, Any]) -> dict[str, Any]:
    """Return one layer of the config, such as a file, in the current format."""
    config = dict(config)
    if isinstance(config.get("methods"), dict):
        config["methods"] = {label: _method(method) for label, method in config["methods"].items()}
    if isinstance(config.get("studies"), dict):
        _refuse_a_study_named_archive(config["studies"])
        config["studies"] = {name: _study(name, study) for name, study in config["studies"].items()}
    return config


def _refuse_a_study_named_archive(studies: dict[str, Any]) -> None:
    if "archive" in studies:
        raise config_error(
            ["studies", "archive"],
            "archive is the target that packs studies. Rename the study, here and under default_studies; it then "
            "gives the same results under its new name.",
        )


def _dotted(path: Any) -> Any:
    """Return an import path, or each of a list, as `module.Name`."""
    if isinstance(path, list):
        return [_dotted(item) for item in path]
    if isinstance(path, str) and _IMPORT_PATH.fullmatch(path):
        return path.replace(".py:", ".").replace(":", ".")
    return path


def _method(value: Any) -> Any:
    """Return a method's definition with dotted import paths at every depth, since estimators nest."""
    if isinstance(value, list):
        return [_method(item) for item in value]
    if not isinstance(value, dict):
        return value

    translated = {}
    for key, item in value.items():
        argument = key.rpartition("__")[2]
        if key == "estimator" or argument in _CODE_ARGUMENTS:
            item = _dotted(item)
        translated[key] = _method(item)
    return translated


def _study(name: str, study: Any) -> Any:
    if not isinstance(study, dict):
        return study

    study = dict(study)
    if "metrics" in study:
        study["metrics"] = _dotted(study["metrics"])
    if isinstance(study.get("conditions"), dict):
        _refuse_conditions_with_a_colon(name, study["conditions"])
    if isinstance(study.get("method_settings"), dict):
        study["method_settings"] = {label: _method(method) for label, method in study["method_settings"].items()}
    return study


def _refuse_conditions_with_a_colon(study: str, conditions: dict[str, Any]) -> None:
    """A condition's name seeds its random numbers, so translating it would change the results unnoticed."""
    for name in conditions:
        if _dotted(name) != name:
            raise config_error(
                ["studies", study, "conditions", name],
                f"write it as {_dotted(name)}. Under that name the condition draws other random numbers.",
            )
