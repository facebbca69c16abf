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


def reference_results(results: PaperResults) -> PaperResults | None:
    folder = PROJECT / _FOLDER / str(results.description.settings.paper)
    if not folder.is_dir():
        return None
    runs = read_csv(folder.with_suffix(".csv")).merge(read_csv(folder / "columns.csv"), on=RUN_KEYS)
    return type(results)(folder, runs)


def keep_reference(results: PaperResults) -> None:
    paper = str(results.description.settings.paper)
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
    settings = ours.description.settings
    reference = papers.description.settings
    if settings.scaling_scope != reference.scaling_scope:
        yield f"The paper scales before splitting; this study does not (scaling_scope: {settings.scaling_scope})."
    for name, value, papers_value in (
        ("split", ours.resampled, papers.resampled),
        ("scaling", settings.scaling, reference.scaling),
        ("error_units", settings.error_units, reference.error_units),
        ("complete_rows", settings.complete_rows, reference.complete_rows),
        ("test_size", settings.test_size, reference.test_size),
    ):
        if value != papers_value:
            yield f"The setting {_changed(name, value, papers_value)}."


def _data_keys(results: PaperResults, dataset: str) -> dict[str, Any]:
    """Return the keys that decide a data set's matrix. Where its file lies is not among them."""
    source = replace(results.datasets[dataset].source, url="", path="", alternatives=())
    codes = results.description.settings.category_codes.get(dataset) or None
    return source.table_keys() | {"category_codes": codes}


def _of_data(ours: PaperResults, papers: PaperResults) -> Iterator[str]:
    for dataset in ours.datasets:
        if dataset not in papers.datasets:
            continue
        keys = _data_keys(ours, dataset)
        reference = _data_keys(papers, dataset)
        changed = [key for key in keys | reference if keys.get(key) != reference.get(key)]
        if changed:
            yield f"The data set {dataset} differs in {', '.join(changed)}."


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
