"""Methods as the config defines them."""

import itertools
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
from elmlab.study.splits import SPLIT_KINDS


@dataclass(frozen=True)
class Method:
    label: str
    name: str  # in the config; several labels share it if it varies an argument
    blueprint: Blueprint
    splits: list[str]
    shared_members: int | None
    inputs: str | None  # "matrix" or "table"; None asks the estimator
    key: tuple[str, ...]  # where the config sets its arguments

    def check_import(self) -> None:
        path = self.blueprint.estimator
        try:
            imported(path)
        except Exception as error:
            hint = _import_hint(path) if isinstance(error, ImportError | AttributeError) else "."
            problem = f"cannot import {path!r} ({type(error).__name__}: {error}){hint}"
            raise config_error([*self.key, "estimator"], problem) from error

    def check(self, width: Width) -> None:
        """Try the estimator's arguments."""
        blueprint = self.blueprint
        unknown = sorted(blueprint.arguments.keys() - blueprint.parameters.keys())
        if unknown and not blueprint.takes_any_keyword:
            problem = f"unknown argument; {nearest(unknown[0], blueprint.parameters)}"
            raise config_error([*self.key, "arguments", unknown[0]], problem)
        try:
            model = blueprint.example(width)
            if not (hasattr(model, "fit") and hasattr(model, "predict")):
                raise TypeError(f"{blueprint.estimator} has no fit and predict.")
            traits.check_arguments(model)
        except Exception as error:
            raise config_error([*self.key, "arguments"], str(error)) from error
        if self.shared_members and not traits.can_be_first_member(blueprint):
            problem = "only elmlab.ELMRegressor itself can be a committee's first member; set this to null."
            raise config_error([*self.key, "shared_members"], problem)

    def takes_table(self, width: Width) -> bool:
        return self.inputs == "table" if self.inputs else traits.asks_for_table(self.blueprint.example(width))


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

        varied = dict(sorted(definition.get("vary", {}).items()))
        if math.prod(map(len, varied.values())) > MAX_JOBS:
            raise config_error([*key, "vary"], f"it has more combinations than the limit of {MAX_JOBS:,} jobs.")
        methods = []
        for values in itertools.product(*varied.values()):
            chosen = dict(zip(varied, values, strict=True))
            label = f"{name}[{', '.join(f'{k}={v}' for k, v in chosen.items())}]" if chosen else name
            blueprint = Blueprint(estimator, definition.get("arguments", {}) | chosen)
            shared_members, inputs = definition.get("shared_members"), definition.get("inputs")
            methods.append(Method(label, name, blueprint, splits, shared_members, inputs, key))
        return methods

    def _with_inherited_keys(self, name: str) -> dict[str, Any]:
        definition, seen = merged(self.shared.get(name, {}), self.own.get(name, {})), {name}
        while (parent := definition.get("estimator")) in self.shared and parent not in seen:
            seen.add(parent)
            definition = merged(self.shared[parent], {k: v for k, v in definition.items() if k != "estimator"})
        return definition
