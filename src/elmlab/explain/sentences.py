"""Put a model's card into words, which are the same in the terminal and on its page."""

from collections.abc import Iterator

from elmlab.analysis.report_table import Cell, ReportTable, number
from elmlab.evaluation.metrics import built_in
from elmlab.evaluation.tasks import strongest_baseline
from elmlab.models.card import Card, Score, TargetEstimate
from elmlab.models.model import TableModel
from elmlab.study.traits import COVERAGE
from elmlab.tables.column_schema import BLANK, ColumnSchema
from elmlab.tables.table import format_categories, format_value

_LEADING_INPUTS = 5
_USEFUL_AUC = 0.6  # Below it, a small table's AUC may well be chance.
_SHARES = ("error_rate", "balanced_accuracy")


def score_cell(metric: str, value: float, digits: int = 4) -> Cell:
    return number(value, ".1%" if metric in _SHARES else ".3f" if metric in ("r2", "roc_auc") else f".{digits}g")


def baseline_title(headline: Score) -> str:
    return strongest_baseline(built_in(headline.metric), headline.is_of_forecasts).title


def _verdict(estimate: TargetEstimate) -> Iterator[str]:
    """Yield what speaks against the model. A classifier is judged by its probabilities, if it has any."""
    first, by_metric = estimate.scores[0], {score.metric: score for score in estimate.scores}
    if not (log_loss := by_metric.get("log_loss")):
        if first.value >= first.baseline:
            yield f"The model is no better than predicting {baseline_title(first)}."
        return
    auc = by_metric.get("roc_auc")
    ranking = f", and a ROC AUC of {score_cell('roc_auc', auc.value).text}, against 0.5 by chance" if auc else ""
    value, baseline = (score_cell("log_loss", own).text for own in (log_loss.value, log_loss.baseline))
    yield f"Its probabilities have a log loss of {value}, against {baseline} for the classes' shares{ranking}."
    ranks = bool(auc and auc.value >= _USEFUL_AUC)
    if log_loss.value >= log_loss.baseline:
        yield (
            "They rank the rows, but their values are no better than the classes' shares."
            if ranks
            else "The model is no better than predicting the classes' shares."
        )
    elif ranks and first.value >= first.baseline:
        yield "They rank the rows, which the error rate does not show: it is a poor measure where a class is rare."


def settings_in_words(model: TableModel) -> Iterator[str]:
    """Yield a sentence for each of the weights, the loss and the threshold, unless it is as by default."""
    if model.card_.weight:
        yield f"The rows are weighted by {model.card_.weight!r}, in the fit and in the estimate."
    match getattr(model.estimator_, "loss", None):
        case "quantile":
            yield f"It predicts the {model.estimator_.quantile:g} quantile."
        case "absolute_error":
            yield "It predicts the median."
        case "poisson":
            yield "It predicts a positive mean, by the Poisson loss."
    if model.threshold is not None and model.positive is not None:
        yield f"It predicts {model.class_names_[model.positive]!r} from a probability of {model.threshold:g} on."
    if model.card_.estimates and model.threshold != model.card_.estimated_threshold:
        fitted_with = model.card_.estimated_threshold
        which = "no threshold" if fitted_with is None else f"the threshold {fitted_with:g}"
        yield f"Its error rate and balanced accuracy were estimated with {which}, and differ with the present one."


def leading_inputs(estimate: TargetEstimate, at_most: int) -> list[str]:
    return [name for name, importance in estimate.importances.items() if importance > 0][:at_most]


def headlines(estimate: TargetEstimate) -> Iterator[str]:
    first, *others = estimate.scores

    def spelled(score: Score) -> str:
        return f"{built_in(score.metric).title} {score_cell(score.metric, score.value).text}"

    units = ", in its units," if built_in(first.metric).has_target_unit else ""
    yield (
        f"Estimated error for {estimate.target!r}{units} on new rows: {spelled(first)}, against "
        f"{score_cell(first.metric, first.baseline).text} for predicting {baseline_title(first)}."
    )
    yield from _verdict(estimate)
    remarks = []
    if first.standard_error is not None:
        error = score_cell(first.metric, first.standard_error, 2).text
        remarks.append(f"The {built_in(first.metric).title} has a standard error of {error}.")
    if others := [score for score in others if score.metric not in ("log_loss", "roc_auc")]:
        remarks.append(f"Other measures: {', '.join(map(spelled, others))}.")
    if estimate.share_below is not None:
        remarks.append(f"{estimate.share_below:.1%} of the held-out targets were at most their prediction.")
    if remarks:
        yield " ".join(remarks)
    if estimate.coverage is not None:
        yield f"Its {COVERAGE:.0%} intervals held {estimate.coverage:.1%} of the held-out rows."


def what_matters(card: Card) -> Iterator[str]:
    for estimate in card.estimates:
        yield from _leading_in_words(estimate, f" for {estimate.target!r}" * (len(card.estimates) > 1))


def _leading_in_words(estimate: TargetEstimate, whose: str) -> Iterator[str]:
    metric = estimate.importance_metric
    leading = leading_inputs(estimate, _LEADING_INPUTS)
    if listed := ", ".join(f"{name!r} +{score_cell(metric, estimate.importances[name], 3).text}" for name in leading):
        yield f"Inputs that matter most{whose}, by the rise in {built_in(metric).title} when one is shuffled: {listed}."
    if n_left := estimate.n_screened_out:
        n_shuffled = len(estimate.importances)
        yield (
            f"Of the {n_shuffled + n_left:,} inputs, only {n_shuffled} were shuffled: those by which extra trees best "
            "explain the model's predictions."
        )


def origin(model: TableModel) -> str:
    card, estimator = model.card_, type(model.estimator_).__name__
    if not card.method:
        return f"{estimator}. The file does not say how it was fitted."
    tuned = "".join(f" Cross-validation chose {name}={value}." for name, value in card.tuned.items())
    rows = f"{card.n_rows} rows of {card.file_name}"
    return f"{card.method} ({estimator}), fitted to {rows} by elmlab {card.version}.{tuned}"


def training_values(encoding: ColumnSchema) -> str:
    if encoding.kind == "text":
        return format_categories([category for category in encoding.categories if category != BLANK])
    if encoding.low is None or encoding.high is None:
        return "not recorded"
    return " to ".join(format_value(encoding.kind, value) for value in (encoding.low, encoding.high))


def inputs_table(model: TableModel) -> ReportTable:
    rows: list[list[Cell | str]] = [[e.name, e.kind or "any", training_values(e)] for e in model.schema_.columns]
    caption = "The columns that new rows need. A value outside these gets a warning."
    return ReportTable("inputs", "Inputs", caption, ["Input", "Kind", "In training"], rows)
