"""Say what a reader must know before trusting the numbers: the protocol, and what may mislead."""

from collections import defaultdict
from collections.abc import Iterable, Iterator

from elmlab.analysis.results import StudyResults
from elmlab.analysis.run_tables import coverages, falls_short
from elmlab.evaluation.splits import GIVEN, ONLINE, SPLIT_KINDS
from elmlab.study.description import DatasetFacts

_MOST_NAMES = 8


def _listed(names: Iterable[str]) -> str:
    names = list(dict.fromkeys(names))
    more = f" and {len(names) - _MOST_NAMES} more" if len(names) > _MOST_NAMES else ""
    return ", ".join(names[:_MOST_NAMES]) + more


def _column_clauses(facts: DatasetFacts) -> Iterator[str]:
    if facts.order_by:
        yield f"rows are ordered by {facts.order_by!r}"
    if facts.horizon:
        yield f"forecasts have {facts.source.lags} lags, in steps of {facts.step}"
    if facts.group:
        yield f"rows with the same {facts.group!r} stay together"
    if facts.dropped:
        yield f"{_listed(map(repr, facts.dropped))} {'is' if len(facts.dropped) == 1 else 'are'} dropped"


def protocol_sentence(results: StudyResults) -> str:
    settings = results.description.settings
    repetitions = f"{settings.repetitions} repetition{'s' if settings.repetitions > 1 else ''}"
    large = settings.large_tables
    if large:
        repetitions += f" (at most {large.repetitions} on tables of {large.rows:,} rows or more)"
    kinds = (
        kind.in_words(results.sizes, results.is_ordered(dataset))
        for kind in SPLIT_KINDS.values()
        if kind.name in results.splits
        for dataset in results.datasets
    )
    clauses = [f"{repetitions}, with {'; and with '.join(dict.fromkeys(kinds))}"]
    are_drawn = set(results.splits) - {GIVEN.name, ONLINE.name}
    if are_drawn and any(facts.classes and not facts.order_by for facts in results.datasets.values()):
        clauses.append("splits are stratified by class")
    if settings.scaling != "none":
        clauses.append(f"scaling is learned from {'all' if settings.scaling_scope == 'all' else 'the training'} rows")
    if results.sizes.gap:
        clauses.append(f"{results.sizes.gap} times are left out before the test rows")
    if conditions := _listed(condition.name for condition in results.description.settings.condition_levels):
        clauses.append(f"the training rows alone are under the levels of {conditions}")
    titles: dict[str, list[str]] = defaultdict(list)
    for facts in results.datasets.values():
        if own := ", and ".join(_column_clauses(facts)):
            titles[own].append(facts.title)
    for own, where in titles.items():
        clauses.append(own if len(where) == len(results.datasets) else f"in {_listed(where)}, {own}")
    return "; ".join(clauses) + "."


def _picking_on_test_data(results: StudyResults) -> Iterator[str]:
    varied = {label: facts.varied_from for label, facts in results.description.methods.items() if facts.varied_from}
    at_several_widths = [varied.get(method, method) for entry, method in results.method_of.items() if entry != method]
    if names := _listed([*varied.values(), *at_several_widths]):
        yield (
            f"Several settings of {names} are shown. Picking the best of them is picking on test data, and its score "
            "is then too good. To choose inside the training rows, list the values under the key tune."
        )


def _undefined_metrics(results: StudyResults) -> Iterator[str]:
    if (undefined := results.detail("undefined")) is None:
        return
    for metric in results.description.metrics:
        for cause, rows in undefined[undefined["column"] == metric.column("test")].groupby("note", sort=False):
            where = _listed(map(results.title, rows["dataset"]))
            if set(rows["method"]) != set(results.methods):
                where += f", for {_listed(map(results.name, rows['method']))}"
            yield f"The test {metric.title} is undefined in {len(rows)} runs on {where}: {str(cause).rstrip('.')}."


def _narrow_intervals(results: StudyResults) -> Iterator[str]:
    for (dataset, _, entry), covered in coverages(results).items():
        if falls_short(covered):
            yield (
                f"On {results.title(dataset)}, the 90% intervals of {results.name(entry)} cover only {covered:.0%} of "
                "the test rows. Do not rely on them for such rows."
            )


def _methods_warnings(results: StudyResults) -> Iterator[str]:
    if (warned := results.detail("warnings")) is None:
        return
    for method, rows in warned[warned["method"].isin(results.methods)].groupby("method", sort=False):
        where = _listed(results.title(dataset) for dataset in results.datasets if dataset in set(rows["dataset"]))
        yield f"{results.name(str(method))} warned on {where}, for example: {rows['note'].iloc[0]}"


def _one_test_row(results: StudyResults) -> Iterator[str]:
    if (results.ok["n_test"] == 1).any():
        yield "Some runs test on one row, where the RMSE is the absolute error; its mean over such runs is the MAE."


def _unseen_classes(results: StudyResults) -> Iterator[str]:
    if (unseen := results.detail("unseen_classes")) is None:
        return
    for dataset, rows in unseen.groupby("dataset", sort=False):
        yield (
            f"On {results.title(str(dataset))}, some splits test on a class that their training rows lack: "
            f"{_listed(map(repr, rows['true_class']))}. No method can predict it; "
            "its probability is that of one more row."
        )


def _methods_notes(results: StudyResults) -> Iterator[str]:
    yield from dict.fromkeys(facts.note for facts in results.description.methods.values() if facts.note)


def _several_targets(results: StudyResults) -> Iterator[str]:
    if any(facts.target_position for facts in results.datasets.values()):
        yield "Each target counts as a data set. Those of one file share their inputs, so they are not independent."


def _several_horizons(results: StudyResults) -> Iterator[str]:
    if any(len(facts.source.horizons) > 1 for facts in results.datasets.values()):
        yield "Each horizon counts as a data set. Those of one series are not independent."


def notices(results: StudyResults) -> list[str]:
    kinds = (
        _undefined_metrics,
        _unseen_classes,
        _narrow_intervals,
        _picking_on_test_data,
        _methods_notes,
        _several_targets,
        _several_horizons,
        _one_test_row,
        _methods_warnings,
    )
    return [notice for kind in kinds for notice in kind(results)]
