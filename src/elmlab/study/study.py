"""Build a `Study` from its declaration in the config, with names resolved and defaults filled in."""

import itertools
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

from elmlab.common.errors import check_names, config_error
from elmlab.common.mappings import from_keys
from elmlab.data.sources import Source
from elmlab.data.targets import CLASSIFICATION
from elmlab.evaluation.metrics import MASE, RMSE
from elmlab.evaluation.splits import FIXED, GIVEN, KFOLD, ONLINE, RESAMPLED, SPLIT_KINDS, SplitSizes
from elmlab.study import traits
from elmlab.study.conditions import Condition, conditions_of
from elmlab.study.config.files import Settings
from elmlab.study.config.method_definitions import MethodDefinitions
from elmlab.study.estimator_spec import AUTOMATIC, Width
from elmlab.study.methods import Method
from elmlab.study.protocol import Protocol

Widths = Width | list[Width] | Mapping[str, "Widths"]  # by method, split, data set or "default"

_SPLITS_OF_KEYS = {
    "folds": [KFOLD.name],
    "test_size": [RESAMPLED.name, FIXED.name, ONLINE.name],
    "batch_size": [ONLINE.name],
}
_NAIVE = "naive"
_DEFAULTS = {
    "repetitions": 50,
    "split": Protocol.split,
    "n_hidden": AUTOMATIC,
    "scaling": Protocol.scaling,
    "scaling_scope": Protocol.scaling_scope,
    "error_units": Protocol.error_units,
    "complete_rows": Protocol.complete_rows,
    "category_codes": {},
    "method_settings": {},
    "save_predictions": False,
}


class StudyDataset(NamedTuple):
    """A study treats each target of a data set, and each horizon of a forecast, as a data set of its own."""

    name: str  # in the config
    source: Source
    target: int = 0  # the position among its targets
    horizon: int = 0


class Arm(NamedTuple):
    """An arm is one combination of split, method, width and condition, which gets its own repetitions on a data set."""

    split: str
    method: Method
    width: Width
    condition: Condition | None


@dataclass(frozen=True)
class Study:
    name: str
    datasets: dict[str, StudyDataset]  # by label: the name, or name[target] or name[h=7]
    methods: list[Method]
    definitions: MethodDefinitions  # also of methods that it does not list
    splits: list[str]
    n_hidden: Widths
    conditions: list[Condition]
    repetitions: int
    forced_repetitions: int | None  # the config's top-level key
    save_predictions: bool
    timeout: float | None
    paper: str | None
    common_protocol: Protocol
    category_codes: dict[str, dict[str, list[str]]]
    settings: Settings  # every key as written, for the report and for the keys that extensions add

    def key(self, *names: str) -> list[str]:
        """Return the path of keys to one of the study's settings in the config."""
        return ["studies", self.name, *names]

    def protocol(self, dataset: str, split: str, condition: Condition | None = None) -> Protocol:
        name, _, target, horizon = self.datasets.get(dataset, (dataset, None, 0, 0))  # An extension may add a table.
        codes = self.category_codes.get(name, {})
        return replace(
            self.common_protocol,
            split=split,
            category_codes=codes,
            table_name=name,
            target=target,
            horizon=horizon,
            condition=condition,
        )

    def protocols(self, dataset: str) -> list[Protocol]:
        """Return a protocol for each kind of split at each level of each condition."""
        conditions: list[Condition | None] = [*self.conditions] or [None]
        return [self.protocol(dataset, split, condition) for split in self.splits for condition in conditions]

    @property
    def sources(self) -> dict[str, Source]:
        return {dataset.name: dataset.source for dataset in self.datasets.values()}

    def for_classes(self) -> "Study":
        """Return the same study with each method's classifier."""
        definitions = replace(self.definitions, for_classes=True)
        methods = [method for name in self.settings["methods"] for method in definitions.resolve(name)]
        protocol = replace(self.common_protocol, task_name=CLASSIFICATION)
        return replace(self, definitions=definitions, methods=methods, common_protocol=protocol)

    def repetitions_for(self, n_rows: int) -> int:
        large = self.settings.get("large_tables")
        return min(self.repetitions, large["repetitions"]) if large and n_rows >= large["rows"] else self.repetitions

    def arms(self, dataset: str) -> Iterator[Arm]:
        name = self.datasets[dataset].name
        for protocol, method in itertools.product(self.protocols(dataset), self.methods):
            if (split := protocol.split) in method.splits and name not in method.except_on:
                yield from (Arm(split, method, w, protocol.condition) for w in self._widths(method, split, name))

    def _widths(self, method: Method, split: str, dataset: str) -> list[Width]:
        if not traits.takes_width(method.spec):
            return [None]
        like = RESAMPLED.name if split == KFOLD.name else split  # Folds get those widths, unless they have their own.
        stated, keys = self.n_hidden, (method.name, split, like, dataset, "default")
        while isinstance(stated, Mapping):
            stated = next((stated[key] for key in keys if key in stated), AUTOMATIC)
        can_choose = traits.has_automatic_width(method.spec)
        listed = stated if isinstance(stated, list) else [stated]
        return [None if width == AUTOMATIC and not can_choose else width for width in listed]


def declared_study(name: str, config: Settings, sources: Mapping[str, Source]) -> Study:
    stated = config["studies"][name]
    settings: Settings = _DEFAULTS | {"title": name, "seed": config["seed"]} | _implied_by_folds(stated) | stated
    settings["repetitions"] = config.get("repetitions", settings["repetitions"])
    splits = [settings["split"]] if isinstance(settings["split"], str) else settings["split"]
    definitions = MethodDefinitions(config["methods"], settings["method_settings"], name)

    key = ["studies", name]
    check_names([*key, "split"], splits, SPLIT_KINDS)
    check_names([*key, "datasets"], settings["datasets"], sources)
    if all(sources[dataset].lags for dataset in settings["datasets"]):
        settings = _for_forecasts(settings)
    check_names([*key, "category_codes"], settings["category_codes"], sources)
    check_names([*key, "methods"], settings["methods"], definitions.names)
    _check_width_keys([*key, "n_hidden"], settings["n_hidden"], [*sources, *definitions.names, *SPLIT_KINDS, "default"])
    resolved = {label: definitions.resolve(label) for label in [*settings["method_settings"], *settings["methods"]]}
    methods = [method for label in settings["methods"] for method in resolved[label]]
    if not any(split in method.splits for split in splits for method in methods):
        raise config_error([*key, "split"], f"none of the study's methods runs on {splits[0]} splits.")
    _check_split_keys(key, settings, splits, sources)
    for method in methods:
        check_names([*method.key, "except_on"], method.except_on, sources)
    for dataset in settings["datasets"]:
        if all(dataset in method.except_on for method in methods):
            raise config_error([*key, "datasets"], f"every method has {dataset!r} under except_on.")
    _check_reference([*key, "reference"], settings.get("reference"), methods)
    sizes = SplitSizes.of(settings)
    return Study(
        name=name,
        datasets={
            label: one for d in settings["datasets"] for label, one in _with_each_target_and_horizon(d, sources[d])
        },
        methods=methods,
        definitions=definitions,
        splits=splits,
        n_hidden=settings["n_hidden"],
        conditions=conditions_of(settings),
        repetitions=settings["repetitions"],
        forced_repetitions=config.get("repetitions"),
        save_predictions=settings["save_predictions"],
        timeout=settings.get("timeout"),
        paper=settings.get("paper"),
        common_protocol=from_keys(Protocol, settings | {"split": splits[0], "sizes": sizes, "category_codes": {}}),
        category_codes=settings["category_codes"],
        settings=settings,
    )


def _implied_by_folds(stated: Settings) -> Settings:
    """Return the defaults for cross-validation, which `folds` alone asks for, and which makes one pass by default."""
    split = stated.get("split", KFOLD.name if stated.get("folds") else None)
    return {"split": split, "repetitions": 1} if split in (KFOLD.name, [KFOLD.name]) else {}


def _for_forecasts(settings: Settings) -> Settings:
    """Return the settings with a forecast's defaults: the MASE beside the RMSE, and the naive forecast as reference."""
    settings = {"metrics": [RMSE.name, MASE.name]} | settings
    if settings.get("reference", _NAIVE) != _NAIVE:
        return settings
    return settings | {"reference": _NAIVE, "methods": list(dict.fromkeys([*settings["methods"], _NAIVE]))}


def _with_each_target_and_horizon(name: str, source: Source) -> Iterator[tuple[str, StudyDataset]]:
    for (position, target), horizon in itertools.product(enumerate(source.targets), source.forecast_horizons or [0]):
        parts = [*[str(target)] * (len(source.targets) > 1), *[f"h={horizon}"] * (horizon > 0)]
        yield f"{name}[{', '.join(parts)}]" if parts else name, StudyDataset(name, source, position, horizon)


def _check_split_keys(key: list[str], settings: Settings, splits: list[str], sources: Mapping[str, Source]) -> None:
    for name, kinds in _SPLITS_OF_KEYS.items():
        if settings.get(name) and not set(kinds) & set(splits):
            problem = f"it needs `split: {' or '.join(kinds)}`, but the study has {' and '.join(splits)}."
            raise config_error([*key, name], problem)
    for dataset in settings["datasets"]:
        if settings.get("gap") and sources[dataset].order_by is None:
            raise config_error([*key, "gap"], f"the data set {dataset!r} has no order_by to leave a gap in.")
        if MASE.name in settings.get("metrics", ()) and not sources[dataset].lags:
            raise config_error([*key, "metrics"], f"the MASE is for forecasts, and {dataset!r} has no lags.")
    for dataset in settings["datasets"] if GIVEN.name in splits else ():
        if not sources[dataset].test_path:
            raise config_error([*key, "split"], f"the data set {dataset!r} has no test_path to test on.")


def _check_reference(key: list[str], reference: str | None, methods: list[Method]) -> None:
    if labels := [method.label for method in methods if method.name == reference != method.label]:
        raise config_error(key, f"{reference!r} varies its arguments; name one of its labels, such as {labels[0]!r}.")
    check_names(key, filter(None, [reference]), [method.label for method in methods])


def _check_width_keys(key: list[str], widths: Any, known: list[str]) -> None:
    if isinstance(widths, Mapping):
        check_names(key, widths, known)
        for name, inner in widths.items():
            _check_width_keys([*key, name], inner, known)
