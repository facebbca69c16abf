"""Define a study's method, and the checks that it gets before any job starts."""

import sys
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

from elmlab.common.errors import config_error, nearest
from elmlab.common.importing import imported, split_path
from elmlab.data.preparation import InputForm
from elmlab.data.sources import Source
from elmlab.evaluation.splits import ONLINE
from elmlab.evaluation.tuning import Tuning
from elmlab.study import traits
from elmlab.study.estimator_spec import EstimatorSpec, Width, import_paths, variants


@dataclass(frozen=True)
class Method:
    label: str
    name: str  # in the config; several labels share it if it varies an argument
    spec: EstimatorSpec  # with the first value of each argument that it tunes
    splits: list[str]
    shared_members: int | None
    inputs: str | None  # "matrix" or "table"; None asks the estimator
    key: tuple[str, ...]  # where the config sets its arguments
    title: str
    shared_title: str  # of all the labels with its name
    tuning: Tuning | None = None
    except_on: tuple[str, ...] = ()  # data sets
    varied: dict[str, Any] = field(default_factory=dict)  # its values of the arguments under `vary`, as written

    @property
    def import_paths(self) -> list[str]:
        return import_paths(self.spec, self.tuning)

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
                self._check(self.spec.with_arguments({name: value}), width, tuned=name)
        self._check(self.spec, width)
        if self.shared_members and not traits.can_be_first_member(self.spec):
            problem = "only elmlab.ELMRegressor itself can be a committee's first member; set this to null."
            raise config_error([*self.key, "shared_members"], problem)

    @property
    def classifies(self) -> bool:
        """Return whether a method that was resolved for classification is no regressor.

        One that cannot be built passes here, and gets its error from `check`.
        """
        with suppress(Exception):
            return not traits.is_regressor(self.spec.example(None))
        return True

    def check_classifies(self) -> None:
        if not self.classifies:
            problem = f"the target holds classes, and {self.name} has no classifier; leave it out, or set `classifier`."
            raise config_error(self.key, problem)

    def _check(self, spec: EstimatorSpec, width: Width, tuned: str | None = None) -> None:
        unknown = sorted(spec.direct_arguments.keys() - spec.parameters.keys())
        if unknown and not spec.takes_any_keyword:
            place = "tune" if self.tuning and unknown[0] in self.tuning.grid else "arguments"
            problem = f"unknown argument; {nearest(unknown[0], spec.parameters)}"
            raise config_error([*self.key, place, unknown[0]], problem)
        try:
            model = spec.example(width)
            if not (hasattr(model, "fit") and hasattr(model, "predict")):
                raise TypeError(f"{spec.estimator} has no fit and predict.")
            traits.check_arguments(model)
        except Exception as error:
            raise config_error([*self.key, "tune" if tuned else "arguments"], str(error)) from error

    def check_suits(self, name: str, source: Source, split: str | None = None) -> None:
        """Refuse a data set or a kind of split that the method cannot run on."""
        if (key := traits.needed_key(self.spec)) and not getattr(source, key):
            raise config_error(self.key, f"it needs a data set with `{key}`, which {name} lacks.")
        examples = (variant.example(None) for variant in variants(self.spec, self.tuning))
        if source.weight is not None and not all(map(traits.weight_argument, examples)):
            raise config_error(self.key, f"it takes no row weights, and {name} has a `weight`; leave the method out.")
        if split == ONLINE.name and not hasattr(self.spec.example(None), "partial_fit"):
            problem = "it has no partial_fit, so it cannot learn online; leave it out, or give it other `splits`."
            raise config_error(self.key, problem)

    def input_form(self, width: Width) -> InputForm:
        if not (self.inputs == "table" if self.inputs else traits.asks_for_table(self.spec.example(width))):
            return InputForm.SCALED_MATRIX
        return InputForm.TYPED_TABLE if traits.takes_typed_table(self.spec.factory) else InputForm.DATA_FRAME


def _import_hint(path: str) -> str:
    module, name = split_path(path)
    if module in sys.modules:
        return f"; {nearest(name, dir(sys.modules[module]))}"
    return "; install its package, or put its file beside the config."
