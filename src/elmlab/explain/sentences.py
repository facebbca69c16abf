"""Put a model's card into words, which are the same in the terminal and on its page."""

from collections.abc import Iterator

from elmlab.analysis.report_table import Cell, ReportTable, number
from elmlab.data.encoding import ColumnEncoding
from elmlab.models.card import Score, TargetEstimate
from elmlab.models.table_model import TableModel
from elmlab.study.metrics import METRICS
from elmlab.study.traits import COVERAGE
from elmlab.tables.schema import BLANK
from elmlab.tables.table import spelled_categories, spelled_value

_LEADING_INPUTS = 5
_SHARES = ("error_rate", "balanced_accuracy")


def score_cell(metric: str, value: float, digits: int = 4) -> Cell:
    return number(value, ".1%" if metric in _SHARES else ".3f" if metric == "r2" else f".{digits}g")


def baseline_title(score: Score) -> str:
    if score.is_of_forecasts:
        return "the last value"
    return "the commonest class" if METRICS[score.metric].takes else "the mean"


def leading_inputs(estimate: TargetEstimate, at_most: int) -> list[str]:
    return [name for name, importance in estimate.importances.items() if importance > 0][:at_most]


def headlines(estimate: TargetEstimate) -> Iterator[str]:
    first, *others = estimate.scores

    def spelled(score: Score) -> str:
        return f"{METRICS[score.metric].title} {score_cell(score.metric, score.value).text}"

    units = ", in its units," if METRICS[first.metric].has_target_unit else ""
    yield (
        f"Estimated error for {estimate.target!r}{units} on new rows: {spelled(first)}, against "
        f"{score_cell(first.metric, first.baseline).text} for predicting {baseline_title(first)}."
    )
    if first.standard_error is not None:
        error = score_cell(first.metric, first.standard_error, digits=2).text
        yield f"That estimate has a standard error of {error}. Other measures: {', '.join(map(spelled, others))}."
    else:
        yield f"Other measures: {', '.join(map(spelled, others))}."
    if first.value >= first.baseline:
        yield f"The model is no better than predicting {baseline_title(first)}."
    if estimate.coverage is not None:
        yield f"Its {COVERAGE:.0%} intervals held {estimate.coverage:.1%} of the held-out rows."
    metric = estimate.importance_metric
    leading = leading_inputs(estimate, _LEADING_INPUTS)
    if listed := ", ".join(f"{name!r} +{score_cell(metric, estimate.importances[name], 3).text}" for name in leading):
        yield f"Inputs that matter most, by the rise in {METRICS[metric].title} when one is shuffled: {listed}."


def origin(model: TableModel) -> str:
    card, estimator = model.card, type(model.estimator).__name__
    if not card.method:
        return f"{estimator}. The file does not say how it was fitted."
    tuned = "".join(f" Cross-validation chose {name}={value}." for name, value in card.tuned.items())
    rows = f"{card.n_rows} rows of {card.file_name}"
    return f"{card.method} ({estimator}), fitted to {rows} by elmlab {card.version}.{tuned}"


def training_values(encoding: ColumnEncoding) -> str:
    if encoding.kind == "text":
        return spelled_categories([category for category in encoding.categories if category != BLANK])
    if encoding.low is None or encoding.high is None:
        return "not recorded"
    return " to ".join(spelled_value(encoding.kind, value) for value in (encoding.low, encoding.high))


def inputs_table(model: TableModel) -> ReportTable:
    rows: list[list[Cell | str]] = [[e.name, e.kind or "any", training_values(e)] for e in model.inputs.encodings]
    caption = "The columns that new rows need. A value outside these gets a warning."
    return ReportTable("inputs", "Inputs", caption, ["Input", "Kind", "In training"], rows)
