"""Resolve the config's `methods` into a study's: inheritance, `vary`, nested estimators and classifiers."""

import math
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import Any

from elmlab.common.errors import InputError, check_names, config_error, first_few, nearest
from elmlab.common.importing import is_import_path
from elmlab.common.mappings import merged
from elmlab.evaluation.splits import SPLIT_KINDS
from elmlab.evaluation.tuning import Tuning, combinations
from elmlab.study import traits
from elmlab.study.config.limits import MAX_JOBS
from elmlab.study.estimator_spec import EstimatorSpec
from elmlab.study.methods import Method
from elmlab.study.nesting import Nested, spelled, with_nested_replaced

_DEEPEST_NESTING = 8  # of estimators. Only a method that holds itself goes deeper.


def _overlaid(base: Mapping[str, Any], update: Mapping[str, Any]) -> dict[str, Any]:
    """Merge `update` into a method's definition. An argument that the update sets is no longer tuned."""
    tuned = {
        name: values for name, values in (base.get("tune") or {}).items() if name not in update.get("arguments", {})
    }
    return merged({**base, "tune": tuned}, update)


def _as_classifier(definition: dict[str, Any]) -> dict[str, Any]:
    """Return a method's definition for classification, in which the keys under `classifier` replace the others.

    One of our regressors gives way to its matching classifier, with the same arguments.
    """
    definition = definition | {"shared_members": None} | (definition.get("classifier") or {})
    with suppress(Exception):  # `Method.check_import` says why it cannot be imported.
        if twin := traits.classifier_of(EstimatorSpec(definition["estimator"])):
            definition["estimator"] = twin
    return definition


@dataclass(frozen=True)
class MethodDefinitions:
    """A `MethodDefinitions` holds the config's `methods`, overlaid by one study's `method_settings`."""

    shared: Mapping[str, Any]
    own: Mapping[str, Any] = field(default_factory=dict)
    study: str = ""
    for_classes: bool = False

    @property
    def names(self) -> list[str]:
        return [*self.shared, *self.own]

    def by_label(self, label: str) -> Method:
        """Return the method for a name, for one of the labels that a `vary` gives, or for an import path."""
        name = next((name for name in self.names if label == name or label.startswith(f"{name}[")), None)
        if name is None:
            if not is_import_path(label):
                raise InputError(f"Unknown method {label!r}; {nearest(label, self.names)}")
            return replace(self, shared={**self.shared, label: {"estimator": label}}).resolve(label)[0]
        methods = {method.label: method for method in self.resolve(name)}
        if label in methods or (label == name and len(methods) == 1):
            return methods.get(label) or next(iter(methods.values()))
        raise InputError(f"The method {name!r} varies its arguments; a model needs one of {first_few(list(methods))}")

    def resolve(self, name: str) -> list[Method]:
        """Return one method for each combination of the values under `vary`."""
        key = ("studies", self.study, "method_settings", name) if name in self.own else ("methods", name)
        definition = self._with_inherited_keys(name)
        if self.for_classes:
            definition = _as_classifier(definition)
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
        except_on = tuple(definition.get("except_on", ()))
        title, methods = definition.get("title") or name, []
        for chosen, as_written in zip(combinations(varied), combinations(definition.get("vary") or {}), strict=True):
            suffix = f"[{', '.join(f'{k}={spelled(v)}' for k, v in as_written.items())}]" if chosen else ""
            spec = EstimatorSpec(estimator, arguments | chosen)
            shared_members, inputs = definition.get("shared_members"), definition.get("inputs")
            own_title = title + suffix if title == name else f"{title} {suffix}".strip()
            method = Method(
                name + suffix, name, spec, splits, shared_members, inputs, key, own_title, title, tuning, except_on
            )
            methods.append(replace(method, varied=as_written))
        return methods

    def _with_import_paths(self, values: Mapping[str, Any], key: tuple[str, ...], depth: int = 0) -> dict[str, Any]:
        """Return the values with each nested method's name replaced by its import path and inherited arguments."""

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
        """Return a method's definition with all the keys that it inherits. A parent's title is not inherited."""
        definition, seen = _overlaid(self.shared.get(name, {}), self.own.get(name, {}) if in_study else {}), {name}
        title, has_own_classifier = definition.get("title"), "classifier" in definition
        while (parent := definition.get("estimator", "")) in self.shared and parent not in seen:
            seen.add(parent)
            definition = _overlaid(self.shared[parent], {k: v for k, v in definition.items() if k != "estimator"})
        if definition.get("classifier") and not has_own_classifier:
            definition["classifier"] = {k: v for k, v in definition["classifier"].items() if k != "title"}
        return definition | {"title": title}
