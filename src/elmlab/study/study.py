"""A study as the config declares it, with names resolved and defaults filled in."""

import inspect
import itertools
import sys
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

from elmlab.common.errors import nearest
from elmlab.data.sources import Source, catalogue
from elmlab.pipeline.job import COMMITTEE, ELM, PARETO
from elmlab.study.config import Config, config_error, merged
from elmlab.study.importing import build, is_import_path, load_class, split_path

SPLITS = ("fixed", "resampled")
_DEFAULTS = {
    "repetitions": 50,
    "split": "resampled",
    "n_hidden": "auto",
    "scaling": "standard",
    "scaling_scope": "train",
    "error_units": "target",
    "complete_rows": False,
    "category_codes": {},
    "method_settings": {},
    "save_predictions": False,
}


@dataclass(frozen=True)
class Method:
    label: str
    name: str  # in the config; several labels share it if it varies an argument
    estimator: str
    arguments: dict[str, Any]
    splits: list[str]
    shared_members: int | None
    key: tuple[str, ...]  # where the config sets its arguments

    def check(self) -> None:
        """Import the estimator and try its arguments."""
        try:
            factory = load_class(self.estimator)
        except Exception as error:
            problem = f"cannot import {self.estimator!r} ({error!r}){_import_hint(self.estimator)}"
            raise config_error([*self.key, "estimator"], problem) from error
        parameters = inspect.signature(factory).parameters if callable(factory) else {}
        if all(parameter.kind != parameter.VAR_KEYWORD for parameter in parameters.values()):
            for name in self.arguments.keys() - parameters.keys():
                raise config_error([*self.key, "arguments", name], f"unknown argument; {nearest(name, parameters)}")
        try:
            model = build(self.estimator, self.arguments)
            if not (hasattr(model, "fit") and hasattr(model, "predict")):
                raise TypeError(f"{self.estimator} has no fit and predict.")
            if hasattr(model, "_check_arguments"):
                model._check_arguments()
            elif hasattr(model, "_parameter_constraints"):  # scikit-learn's own estimators
                model._validate_params()
        except Exception as error:
            raise config_error([*self.key, "arguments"], str(error)) from error
        if self.shared_members and self.estimator != ELM:
            raise config_error([*self.key, "shared_members"], f"only {ELM} can be a committee's first member.")

    @property
    def takes_width(self) -> bool:
        """Whether the study's `n_hidden` applies. An `n_hidden` among the arguments is passed as it is."""
        is_ours = self.estimator.startswith("elmlab.") and "n_hidden" not in self.arguments
        return is_ours and "n_hidden" in inspect.signature(load_class(self.estimator)).parameters


def _import_hint(path: str) -> str:
    module, name = split_path(path)
    if module in sys.modules:
        return f"; {nearest(name, dir(sys.modules[module]))}"
    return "; install its package, or put its file beside the config."


def resolve_method(config: Config, name: str, study: str | None = None) -> list[Method]:
    """One method for each combination of the values under `vary`."""
    own = config["studies"][study].get("method_settings", {}) if study else {}
    key = ("studies", str(study), "method_settings", name) if name in own else ("methods", name)
    definition, seen = merged(config["methods"].get(name, {}), own.get(name, {})), {name}
    while (parent := definition.get("estimator")) in config["methods"] and parent not in seen:
        seen.add(parent)
        definition = merged(config["methods"][parent], {k: v for k, v in definition.items() if k != "estimator"})
    if not is_import_path(estimator := definition.get("estimator", "")):
        problem = f"{estimator!r} is no import path or method; {nearest(estimator or name, config['methods'])}"
        raise config_error([*key, "estimator"], problem)

    varied = dict(sorted(definition.get("vary", {}).items()))
    methods = []
    for values in itertools.product(*varied.values()):
        chosen = dict(zip(varied, values, strict=True))
        label = f"{name}[{', '.join(f'{k}={v}' for k, v in chosen.items())}]" if chosen else name
        arguments = definition.get("arguments", {}) | chosen
        splits, shared = definition.get("splits", list(SPLITS)), definition.get("shared_members")
        methods.append(Method(label, name, estimator, arguments, splits, shared, key))
    return methods


class Study:
    def __init__(self, config: Config, name: str) -> None:
        self.name, self._key = name, ("studies", name)
        self.settings = settings = _DEFAULTS | {"title": name, "seed": config["seed"]} | config["studies"][name]
        if "repetitions" in config:
            settings["repetitions"] = config["repetitions"]
            if "width_sweep" in settings:
                settings["width_sweep"] = min(settings["width_sweep"], config["repetitions"])
        self.splits = [settings["split"]] if isinstance(settings["split"], str) else settings["split"]

        sources = catalogue() | config["datasets"]
        known_methods = [*config["methods"], *settings["method_settings"]]
        self._check_names("datasets", settings["datasets"], sources)
        self._check_names("category_codes", settings["category_codes"], sources)
        self._check_names("methods", settings["methods"], known_methods)
        self._check_width_keys(settings["n_hidden"], "n_hidden", [*sources, *known_methods, *SPLITS, "default"])
        for label in settings["method_settings"]:
            resolve_method(config, label, name)
        self.datasets: dict[str, Source] = {dataset: sources[dataset] for dataset in settings["datasets"]}
        self.methods = [method for label in settings["methods"] for method in resolve_method(config, label, name)]
        if not any(split in method.splits for split in self.splits for method in self.methods):
            raise config_error([*self._key, "split"], f"none of the study's methods runs on {self.splits[0]} splits.")

        self.sinc_method = None
        if figure := settings.get("sinc_figure"):
            self._check_names("sinc_figure.method", [figure["method"]], known_methods)
            self.sinc_method = resolve_method(config, figure["method"], name)[0]
            if self.sinc_method.estimator != PARETO:
                raise config_error([*self._key, "sinc_figure", "method"], "it has no front; did you mean 'elm_floo'?")
        if sweep := settings.get("l1_ratio_sweep"):
            self._check_names(
                "l1_ratio_sweep.method", [sweep["method"]], [*known_methods, *(m.label for m in self.methods)]
            )
            if labels := [m.label for m in self.methods if m.name == sweep["method"] != m.label]:
                problem = f"{sweep['method']!r} varies its arguments; name one of its labels, such as {labels[0]!r}."
                raise config_error([*self._key, "l1_ratio_sweep", "method"], problem)

    def _check_names(self, setting: str, names: Any, known: Any) -> None:
        for name in names:
            if name not in known:
                raise config_error([*self._key, setting], f"unknown name {name!r}; {nearest(name, known)}")

    def _check_width_keys(self, widths: Any, setting: str, known: list[str]) -> None:
        if isinstance(widths, Mapping):
            self._check_names(setting, widths, known)
            for key, inner in widths.items():
                self._check_width_keys(inner, f"{setting}.{key}", known)

    def widths(self, method: Method, split: str, dataset: str) -> list[Any]:
        """The architectures of a method: widths, "auto", or None for the estimator's own."""
        if not method.takes_width:
            return [None]
        widths = self.settings["n_hidden"]
        while isinstance(widths, Mapping):
            widths = next((widths[k] for k in (method.name, split, dataset, "default") if k in widths), "auto")
        can_sweep = method.estimator in (ELM, COMMITTEE)
        return [
            None if w == "auto" and not can_sweep else w for w in (widths if isinstance(widths, list) else [widths])
        ]

    def cells(self, dataset: str) -> Iterator[tuple[str, Method, Any]]:
        """Every split, method and architecture that gets its repetitions on a data set."""
        for split, method in itertools.product(self.splits, self.methods):
            if split in method.splits:
                yield from ((split, method, width) for width in self.widths(method, split, dataset))

    def protocol(self, dataset: str, split: str) -> dict[str, Any]:
        shared = {k: self.settings[k] for k in ("seed", "scaling", "scaling_scope", "error_units", "complete_rows")}
        return shared | {"split": split, "category_codes": self.settings["category_codes"].get(dataset, {})}
