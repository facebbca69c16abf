"""Methods as the config defines them."""

import math
import sys
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from elmlab.common.errors import check_names, config_error, nearest
from elmlab.common.mappings import merged
from elmlab.study import traits
from elmlab.study.blueprint import Blueprint, Width
from elmlab.study.config_limits import MAX_JOBS
from elmlab.study.importing import imported, is_import_path, split_path
from elmlab.study.nesting import Nested, spelled, with_nested_replaced
from elmlab.study.splits import SPLIT_KINDS
from elmlab.study.tuning import Tuning, combinations, import_paths

_DEEPEST_NESTING = 8  # of estimators. Only a method that holds itself goes deeper.


@dataclass(frozen=True)
class Method:
    label: str
    name: str  # in the config; several labels share it if it varies an argument
    blueprint: Blueprint  # with the first value of each argument that it tunes
    splits: list[str]
    shared_members: int | None
    inputs: str | None  # "matrix" or "table"; None asks the estimator
    key: tuple[str, ...]  # where the config sets its arguments
    title: str
    tuning: Tuning | None = None

    @property
    def import_paths(self) -> list[str]:
        return import_paths(self.blueprint, self.tuning)

    def check_import(self) -> None:
        for path in self.import_paths:
            try:
                imported(path)
            except Exception as error:
                hint = _import_hint(path) if isinstance(error, ImportError | AttributeError) else "."
                problem = f"cannot import {path!r} ({type(error).__name__}: {error}){hint}"
                raise config_error([*self.key, "estimator"], problem) from error

    def check(self, width: Width) -> None:
        """Try the estimator's arguments, and each value that tuning may give it."""
        for name, values in self.tuning.grid.items() if self.tuning else ():
            for value in values:
                self._check(self.blueprint.with_arguments({name: value}), width, tuned=name)
        self._check(self.blueprint, width)
        if self.shared_members and not traits.can_be_first_member(self.blueprint):
            problem = "only elmlab.ELMRegressor itself can be a committee's first member; set this to null."
            raise config_error([*self.key, "shared_members"], problem)

    def _check(self, blueprint: Blueprint, width: Width, tuned: str | None = None) -> None:
        unknown = sorted(blueprint.direct_arguments.keys() - blueprint.parameters.keys())
        if unknown and not blueprint.takes_any_keyword:
            place = "tune" if self.tuning and unknown[0] in self.tuning.grid else "arguments"
            problem = f"unknown argument; {nearest(unknown[0], blueprint.parameters)}"
            raise config_error([*self.key, place, unknown[0]], problem)
        try:
            model = blueprint.example(width)
            if not (hasattr(model, "fit") and hasattr(model, "predict")):
                raise TypeError(f"{blueprint.estimator} has no fit and predict.")
            traits.check_arguments(model)
        except Exception as error:
            raise config_error([*self.key, "tune" if tuned else "arguments"], str(error)) from error

    def takes_table(self, width: Width) -> bool:
        return self.inputs == "table" if self.inputs else traits.asks_for_table(self.blueprint.example(width))


def _overlaid(base: Mapping[str, Any], update: Mapping[str, Any]) -> dict[str, Any]:
    """An argument that the update sets is no longer tuned."""
    tuned = {
        name: values for name, values in (base.get("tune") or {}).items() if name not in update.get("arguments", {})
    }
    return merged({**base, "tune": tuned}, update)


def _import_hint(path: str) -> str:
    module, name = split_path(path)
    if module in sys.modules:
        return f"; {nearest(name, dir(sys.modules[module]))}"
    return "; install its package, or put its file beside the config."


@dataclass(frozen=True)
class MethodDefinitions:
    """The config's `methods`, overlaid by one study's `method_settings`."""

    shared: Mapping[str, Any]
    own: Mapping[str, Any] = field(default_factory=dict)
    study: str = ""

    @property
    def names(self) -> list[str]:
        return [*self.shared, *self.own]

    def resolve(self, name: str) -> list[Method]:
        """One method for each combination of the values under `vary`."""
        key = ("studies", self.study, "method_settings", name) if name in self.own else ("methods", name)
        definition = self._with_inherited_keys(name)
        if not is_import_path(estimator := definition.get("estimator", "")):
            problem = f"{estimator!r} is no import path or method; {nearest(estimator or name, self.shared)}"
            raise config_error([*key, "estimator"], problem)
        splits = definition.get("splits", list(SPLIT_KINDS))
        check_names([*key, "splits"], splits, SPLIT_KINDS)

        varied, tuned = (self._with_import_paths(definition.get(part) or {}, key) for part in ("vary", "tune"))
        for part, values in (("vary", varied), ("tune", tuned)):
            if math.prod(map(len, values.values())) > MAX_JOBS:
                raise config_error([*key, part], f"it has more combinations than the limit of {MAX_JOBS:,} jobs.")
        if both := varied.keys() & tuned.keys():
            raise config_error([*key, "tune", min(both)], "it is also under `vary`; choose one of the two.")
        arguments = self._with_import_paths(definition.get("arguments", {}), key)
        arguments |= {argument: values[0] for argument, values in tuned.items()}
        tuning = Tuning(tuned, definition.get("tune_folds", Tuning.folds)) if tuned else None
        title, methods = definition.get("title") or name, []
        for chosen, as_written in zip(combinations(varied), combinations(definition.get("vary") or {}), strict=True):
            suffix = f"[{', '.join(f'{k}={spelled(v)}' for k, v in as_written.items())}]" if chosen else ""
            blueprint = Blueprint(estimator, arguments | chosen)
            shared_members, inputs = definition.get("shared_members"), definition.get("inputs")
            own_title = title + suffix if title == name else f"{title} {suffix}".strip()
            methods.append(
                Method(name + suffix, name, blueprint, splits, shared_members, inputs, key, own_title, tuning)
            )
        return methods

    def _with_import_paths(self, values: Mapping[str, Any], key: tuple[str, ...], depth: int = 0) -> dict[str, Any]:
        """An estimator among them may be named as a method, whose arguments it then inherits."""

        def resolved(nested: Nested) -> Nested:
            name, definition = nested["estimator"], dict(nested)
            if depth > _DEEPEST_NESTING:
                raise config_error([*key, "arguments"], f"the method {name!r} holds itself.")
            if name in self.shared:
                inherited = self._with_inherited_keys(name, in_study=False)
                if part := next((part for part in ("vary", "tune") if inherited.get(part)), None):
                    problem = f"the method {name!r} has `{part}`, which works only on the outermost estimator."
                    raise config_error([*key, "arguments"], problem)
                arguments = merged(inherited.get("arguments", {}), nested.get("arguments", {}))
                definition = {"estimator": inherited.get("estimator", name), "arguments": arguments}
            if "arguments" in definition:
                definition["arguments"] = self._with_import_paths(definition["arguments"], key, depth + 1)
            return definition

        return {name: with_nested_replaced(value, resolved) for name, value in values.items()}

    def _with_inherited_keys(self, name: str, in_study: bool = True) -> dict[str, Any]:
        """All of a parent's keys but its title."""
        definition, seen = _overlaid(self.shared.get(name, {}), self.own.get(name, {}) if in_study else {}), {name}
        title = definition.get("title")
        while (parent := definition.get("estimator")) in self.shared and parent not in seen:
            seen.add(parent)
            definition = _overlaid(self.shared[parent], {k: v for k, v in definition.items() if k != "estimator"})
        return definition | {"title": title}
