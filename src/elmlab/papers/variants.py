"""Keep the reference run of a paper's protocol in the repository, and say how a study differs from it.

data/reference/PAPER.csv has its rows. The folder beside it has its settings, and whatever else its verdicts need.
"""

import json
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

from elmlab.analysis.reference import RUN_KEYS
from elmlab.common.csv_files import read_csv, write_csv
from elmlab.common.errors import InputError
from elmlab.common.files import PROJECT, atomic
from elmlab.papers.published import PaperResults
from elmlab.study.description import MethodFacts

_FOLDER = Path("data", "reference")
_FURTHER_COLUMNS = [
    "status",
    "n_train",
    "n_test",
    "members",
    "front_loo_ratio",
    "front_norm_ratio",
    "n_hidden_knee",
    "n_hidden_lowest_loo",
]
_PROTOCOL_KEYS = ("scaling", "error_units", "complete_rows", "test_size")
_WHERE_A_FILE_IS = ("url", "path", "alternatives")


def reference_results(results: PaperResults) -> PaperResults | None:
    folder = PROJECT / _FOLDER / str(results.description.paper)
    if not folder.is_dir():
        return None
    runs = read_csv(folder.with_suffix(".csv")).merge(read_csv(folder / "columns.csv"), on=RUN_KEYS)
    return type(results)(folder, runs)


def keep_reference(results: PaperResults) -> None:
    paper = str(results.description.paper)
    if results.description.name != paper:
        return
    if (reference := reference_results(results)) and (changes := differences(results, reference)):
        raise InputError(f"{changes[0]} To make that the reference, delete {_FOLDER / paper} first.")
    described = replace(results.description, versions={}, runs_sha256="")  # These would change with every run.
    with atomic(_FOLDER / paper) as folder:
        write_csv(folder / "columns.csv", results.runs.filter([*RUN_KEYS, *_FURTHER_COLUMNS]).round(5).convert_dtypes())
        for name, rows in results.reference_details().items():
            write_csv(folder / "details" / f"{name}.csv", rows.round(8))
        (folder / "details" / "study.json").write_text(described.to_json() + "\n", encoding="utf-8")


def differences(ours: PaperResults, papers: PaperResults) -> list[str]:
    """Return a sentence per difference. Fewer data sets, methods or repetitions, or another seed, make no variant."""
    kinds = (_of_protocol, _of_data, _of_methods, _of_widths)
    return [difference for kind in kinds for difference in kind(ours, papers)]


def _spelled(value: Any) -> str:
    return "not set" if value is None else value if isinstance(value, str) else json.dumps(value)


def _changed(name: str, ours: Any, papers: Any) -> str:
    return f"{name} is {_spelled(ours)} (the paper's protocol: {_spelled(papers)})"


def _of_protocol(ours: PaperResults, papers: PaperResults) -> Iterator[str]:
    own, theirs = ours.description.settings, papers.description.settings
    if own["scaling_scope"] != theirs["scaling_scope"]:
        yield f"The paper scales before splitting; this study does not (scaling_scope: {own['scaling_scope']})."
    if ours.resampled != papers.resampled:
        yield f"The setting {_changed('split', ours.resampled, papers.resampled)}."
    for key in _PROTOCOL_KEYS:
        if own.get(key) != theirs.get(key):
            yield f"The setting {_changed(key, own.get(key), theirs.get(key))}."


def _of_data(ours: PaperResults, papers: PaperResults) -> Iterator[str]:
    def settings(results: PaperResults, dataset: str) -> dict[str, Any]:
        codes = results.description.settings["category_codes"].get(dataset) or None
        return results.datasets[dataset].source | dict.fromkeys(_WHERE_A_FILE_IS) | {"category_codes": codes}

    for dataset in (dataset for dataset in ours.datasets if dataset in papers.datasets):
        own, theirs = settings(ours, dataset), settings(papers, dataset)
        if keys := [key for key in own | theirs if own.get(key) != theirs.get(key)]:
            yield f"The data set {dataset} differs in {', '.join(keys)}."


def _method_changes(ours: MethodFacts, papers: MethodFacts) -> Iterator[str]:
    if ours.estimator != papers.estimator:
        yield _changed("the estimator", ours.estimator, papers.estimator)
        return
    if (ours.inputs == "table") != (papers.inputs == "table"):
        yield _changed("inputs", ours.inputs, papers.inputs)
    own, theirs = ours.defaults | ours.arguments, ours.defaults | papers.arguments
    for name in own | theirs | ours.tune:
        if name in ours.tune:
            yield f"{name} is tuned"
        elif name != "n_hidden" and own.get(name) != theirs.get(name):
            yield _changed(name, own.get(name), theirs.get(name))


def _of_methods(ours: PaperResults, papers: PaperResults) -> Iterator[str]:
    methods: dict[str, list[str]] = defaultdict(list)
    for label, facts in ours.description.methods.items():
        if theirs := papers.description.methods.get(facts.varied_from or label):
            for change in _method_changes(facts, theirs):
                methods[change].append(label)
    yield from (f"For {', '.join(labels)}, {change}." for change, labels in methods.items())


def _of_widths(ours: PaperResults, papers: PaperResults) -> Iterator[str]:
    keys = ["dataset", "split", "method"]
    own = ours.runs.groupby(keys)["architecture"].unique()
    changes: dict[str, dict[str, None]] = defaultdict(dict)
    for (dataset, split, method), width in papers.runs.groupby(keys, sort=False)["architecture"].first().items():
        widths = list(own.get((dataset, ours.split_for(split), method), [width]))
        if width not in widths:
            stated = " and ".join(own_width or "the default" for own_width in widths)
            changes[f"on {ours.title(dataset)} the hidden nodes are {stated} (the paper's protocol: {width})"][
                method
            ] = None
    yield from (f"For {', '.join(methods)}, {change}." for change, methods in changes.items())
