"""Build an estimator from an import path and arguments."""

import inspect
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Literal

from elmlab.common.importing import imported, is_import_path
from elmlab.evaluation.tuning import Tuning
from elmlab.study.nesting import Nested, outermost_nested, with_nested_replaced

AUTOMATIC: Literal["auto"] = "auto"
Width = int | Literal["auto"] | None  # None leaves it to the estimator.
_TYPICAL_AUTOMATIC_WIDTH = 250


def _has_default_width(estimator: Any) -> bool:
    """Return whether the estimator's width is its class's default, and counts, as it does not beside a `layer`."""
    parameter = inspect.signature(type(estimator)).parameters.get("n_hidden")
    has_own_layer = getattr(estimator, getattr(estimator, "_width_is_set_by", ""), None) is not None
    return parameter is not None and estimator.n_hidden == parameter.default and not has_own_layer


@dataclass(frozen=True)
class EstimatorSpec:
    """An `EstimatorSpec` names an estimator and its arguments, and builds unfitted instances of it."""

    estimator: str  # the import path of a class, or of a function that returns an estimator
    arguments: dict[str, Any] = field(default_factory=dict)

    @property
    def factory(self) -> Any:
        return imported(self.estimator)

    @property
    def import_paths(self) -> list[str]:
        """Return the estimator's import path, and those of the estimators and functions among its arguments."""
        paths = [self.estimator, *self._named_code.values()]
        for nested in outermost_nested(list(self.arguments.values())):
            if is_import_path(nested["estimator"]):
                paths += EstimatorSpec(nested["estimator"], nested.get("arguments", {})).import_paths
        return paths

    @property
    def _named_code(self) -> dict[str, str]:
        """Return the arguments that take a function or an estimator, and are given as an import path."""
        try:
            names = [*getattr(self.factory, "_function_arguments", ()), *self._estimator_arguments]
        except Exception:  # `Method.check_import` says why it cannot be imported.
            return {}
        return {n: v for n, v in self.arguments.items() if n in names and isinstance(v, str) and is_import_path(v)}

    @property
    def _estimator_arguments(self) -> tuple[str, ...]:
        return getattr(self.factory, "_estimator_arguments", ())

    def with_arguments(self, arguments: Mapping[str, Any]) -> "EstimatorSpec":
        return EstimatorSpec(self.estimator, {**self.arguments, **arguments})

    @property
    def direct_arguments(self) -> dict[str, Any]:
        """Return the constructor's arguments, leaving out those such as svr__C, which are set on a nested estimator."""
        return {name: value for name, value in self.arguments.items() if "__" not in name or name in self.parameters}

    @property
    def parameters(self) -> Mapping[str, inspect.Parameter]:
        return inspect.signature(self.factory).parameters if callable(self.factory) else {}

    @property
    def takes_any_keyword(self) -> bool:
        return any(parameter.kind == parameter.VAR_KEYWORD for parameter in self.parameters.values())

    def takes(self, name: str) -> bool:
        """Return whether the estimator has the parameter, or hands it through **kwargs to a parent that has it."""
        if name in self.parameters:
            return True
        parents = getattr(self.factory, "__mro__", ()) if self.takes_any_keyword else ()
        if not any(name in inspect.signature(parent.__init__).parameters for parent in parents):
            return False
        try:
            self._construct({name: 1})
        except TypeError:  # It gives the parent a value of its own.
            return False
        return True

    @cached_property
    def nested_widths(self) -> list[str]:
        """Return the open widths of nested estimators, such as model__n_hidden, unless it has a width of its own."""
        try:
            if self.takes("n_hidden") or "n_hidden" in self.arguments:
                return []
            stated, marked = (spec._construct({}).get_params() for spec in (self, self._with_widths_marked()))
        except Exception:  # It has no parameters to ask for, or `Method.check` says why it cannot be built.
            return []
        owners = {key: stated[key.rpartition("__")[0]] for key in stated if str(key).endswith("__n_hidden")}
        return [key for key, owner in owners.items() if marked[key] is not None and _has_default_width(owner)]

    def _with_widths_marked(self) -> "EstimatorSpec":
        """Return the spec with None for each width that it states, since a stated one may equal the default."""

        def marked(value: Any) -> Any:
            if isinstance(value, Mapping):
                return {key: None if str(key).endswith("n_hidden") else marked(item) for key, item in value.items()}
            return list(map(marked, value)) if isinstance(value, list) else value

        return EstimatorSpec(self.estimator, marked(self.arguments))

    def _construct(self, offered: Mapping[str, Any], seed: int | None = None) -> Any:
        def built(nested: Nested) -> Any:
            if not is_import_path(nested["estimator"]):
                return nested
            return EstimatorSpec(nested["estimator"], nested.get("arguments", {})).build(seed)

        arguments = {name: with_nested_replaced(value, built) for name, value in self.arguments.items()}
        for name, path in self._named_code.items():
            is_to_build = name in self._estimator_arguments and callable(imported(path))
            arguments[name] = EstimatorSpec(path).build(seed) if is_to_build else imported(path)
        direct = {name: arguments.pop(name) for name in self.direct_arguments}
        estimator = self.factory(**{**offered, **direct})
        return estimator.set_params(**arguments) if arguments else estimator

    def build(self, seed: int | None = None, n_hidden: int | None = None) -> Any:
        """Build the estimator. The seed goes to every `random_state` left unset, in nested estimators too.

        So does the width, if only one of them takes it.
        """
        offered = {"random_state": seed, "n_hidden": n_hidden}
        chosen: dict[str, Any] = {
            name: value for name, value in offered.items() if value is not None and self.takes(name)
        }
        if (own := self.parameters.get("random_state")) and own.default is own.empty:
            chosen["random_state"] = seed
        estimator = self._construct(chosen, seed)
        if n_hidden is not None and "n_hidden" not in chosen and len(self.nested_widths) == 1:
            estimator.set_params(**{self.nested_widths[0]: n_hidden})
        if seed is not None and hasattr(estimator, "get_params"):
            nested = [k for k, v in estimator.get_params().items() if k.endswith("random_state") and v is None]
            if nested:
                estimator.set_params(**dict.fromkeys(nested, seed))
        return estimator

    def example(self, width: Width, seed: int | None = None) -> Any:
        """Build an estimator to inspect. A typical width stands in for an automatic one, which is not yet known."""
        return self.build(seed, _TYPICAL_AUTOMATIC_WIDTH if width == AUTOMATIC else width)

    def for_rows(self, X: Any, y: Any, seed: int | None, width: Width, weights: Any = None) -> Any:
        """Build the estimator at its width. An automatic width is chosen from X and y, which must be training rows."""
        if width != AUTOMATIC:
            return self.build(seed, width)
        weighing = {} if weights is None else {"weights": weights}
        return self.build(seed, self.example(width)._automatic_width(X, y, seed, **weighing))


def variants(spec: EstimatorSpec, tuning: Tuning | None) -> list[EstimatorSpec]:
    """Return `spec`, and a copy of it for each single value that tuning may give an argument."""
    grid = tuning.grid if tuning else {}
    return [spec, *(spec.with_arguments({name: value}) for name, values in grid.items() for value in values)]


def import_paths(spec: EstimatorSpec, tuning: Tuning | None) -> list[str]:
    """Return the import paths of all the code that a method names."""
    return list(dict.fromkeys(path for variant in variants(spec, tuning) for path in variant.import_paths))
