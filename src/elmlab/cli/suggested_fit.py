"""Suggest the `elmlab fit` command that keeps a comparison's best method."""

import shlex
from collections.abc import Iterator
from dataclasses import replace
from importlib.util import find_spec

from elmlab.analysis.summary import Summary
from elmlab.cli.display import say
from elmlab.data.sources import Source
from elmlab.study.description import MethodFacts

_NOT_FOR_FIT = ("path", "test_path", "test_sheet")
_STORABLE, _THROUGH_SKOPS = ("elmlab.", "sklearn."), ("elmlab.baselines.", "sklearn.")


def _option(flag: str, value: object) -> list[str]:
    """Return an option's words. A value that starts with a dash is joined with =, or it would pass for an option."""
    return [f"{flag}={value}"] if str(value).startswith("-") else [flag, str(value)]


def _words(source: Source, label: str, model: str) -> Iterator[str]:
    yield from ["elmlab", "fit", f"./{source.path}" if source.path.startswith("-") else source.path]
    for key, values in source.table_keys().items():
        for value in () if key in _NOT_FOR_FIT else values if isinstance(values, list) else [values]:
            flag = f"--{key.replace('_', '-')}"
            yield from [flag] if value is True else _option(flag, value)
    yield from [*_option("--method", label), *_option("--model", model)]


def _can_be_kept(method: MethodFacts) -> bool:
    """Return whether a model file can hold the method, judging by its import paths, since importing it is slow."""
    return all(path.startswith(_STORABLE) and ".baselines.Native" not in path for path in method.import_paths)


def _introduction(method: MethodFacts, is_the_best: bool) -> str:
    lacks_skops = any(path.startswith(_THROUGH_SKOPS) for path in method.import_paths) and not find_spec("skops")
    first = ", first pip install skops, and then run" if lacks_skops else ""
    return f"To keep {'the best method' if is_the_best else 'the best of the others'} as a model{first}:"


def show_fit_commands(source: Source, summary: Summary, name: str) -> None:
    """Print an `elmlab fit` command for each target. A method that no model file can hold gives way to the next."""
    methods = summary.study.methods
    for dataset, ranking in summary.rankings.items():
        label = next((label for label in ranking if _can_be_kept(methods[label])), None)
        if ranking and label != ranking[0]:
            say(f"The best method, {ranking[0]}, has code of its own, which a model file cannot hold.")
        if label:
            position = summary.study.datasets[dataset].target_position
            others = [target for place, target in enumerate(source.targets) if place != position]
            own = replace(source, target=source.targets[position], drop=[*source.drop, *others] or ())
            model = f"{name}_{position + 1}.elm" if others else f"{name}.elm"
            if horizon := summary.study.datasets[dataset].horizon:
                own, model = replace(own, horizons=[horizon]), model.removesuffix(".elm") + f"_h{horizon}.elm"
            say(_introduction(methods[label], label == ranking[0]), f"  {shlex.join(_words(own, label, model))}")
