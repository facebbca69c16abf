"""Show what each threshold between two classes would do to the held-out rows."""

from typing import NamedTuple

import numpy as np
from matplotlib.ticker import PercentFormatter
from sklearn.metrics import precision_recall_curve, roc_curve

from elmlab.analysis.report_table import Cell, ReportTable, number
from elmlab.analysis.style import BLUE, FAINT, Plot, panels
from elmlab.auto.losses import weighted_quantile
from elmlab.core import Array

_FLAGGED_SHARES = (0.01, 0.02, 0.05, 0.1, 0.2, 0.3, 0.5)
_COST_RATIO = 10  # of the example


class Ranking(NamedTuple):
    """A ranking holds the held-out rows' probabilities of the positive class."""

    positive: str
    is_positive: np.ndarray
    probabilities: Array
    weights: Array

    def share(self, rows: np.ndarray) -> float:
        return float(self.weights[rows].sum() / self.weights.sum())


def curves_plot(ranking: Ranking, threshold: float) -> Plot:
    _, is_positive, probabilities, weights = ranking
    figure, (roc, against) = panels(["ROC curve", "Precision against recall"], height=2.6)
    roc.plot([0, 1], [0, 1], color=FAINT)
    roc.plot(*roc_curve(is_positive, probabilities, sample_weight=weights)[:2], color=BLUE)
    roc.set(xlabel="Other rows that are flagged", ylabel="Recall")
    precision, recall, _ = precision_recall_curve(is_positive, probabilities, sample_weight=weights)
    base_rate = ranking.share(is_positive)
    against.axhline(base_rate, color=FAINT)
    against.plot(recall[:-1], precision[:-1], color=BLUE, drawstyle="steps-post")
    against.set(xlabel="Recall", ylabel="Precision")

    flagged = ranking.share(probabilities >= threshold)
    if flagged:
        found = ranking.share(is_positive & (probabilities >= threshold))
        roc.plot((flagged - found) / (1 - base_rate), found / base_rate, "o", color="black")
        against.plot(found / base_rate, found / flagged, "o", color="black")
    for axis in (roc, against):
        axis.set(xlim=(-0.02, 1.02), ylim=(-0.02, 1.02), aspect="equal")
        axis.xaxis.set_major_formatter(PercentFormatter(1))
        axis.yaxis.set_major_formatter(PercentFormatter(1))
    caption = (
        f"For the class {ranking.positive!r}, on the held-out rows. A grey line is what chance gives. The model's own "
        f"threshold, {threshold:g}, {'is the dot' if flagged else 'flags no row'}."
    )
    return Plot("curves", "ROC and precision-recall curves", caption, figure)


def thresholds_table(ranking: Ranking, threshold: float) -> ReportTable:
    by_share = [weighted_quantile(ranking.probabilities, ranking.weights, 1 - share) for share in _FLAGGED_SHARES]
    rows: list[list[Cell | str]] = []
    base_rate = ranking.share(ranking.is_positive)
    rounded = {float(f"{value:.3g}") for value in by_share}
    for cut in sorted(rounded | {threshold}, reverse=True):
        is_flagged = ranking.probabilities >= cut
        flagged = ranking.share(is_flagged)
        found = ranking.share(is_flagged & ranking.is_positive)
        precision = found / flagged if flagged else np.nan
        shares = [number(share, ".1%") for share in (flagged, precision, found / base_rate)]
        rows.append([Cell(f"{cut:g}", cut, cut == threshold), *shares, number(precision / base_rate, ".2f")])
    caption = (
        f"A held-out row is flagged if its probability of {ranking.positive!r} is at least the threshold; the model's "
        "own is in bold. Precision is the share of the flagged rows that have that class, and recall the share of its "
        f"rows that are flagged. Lift is the precision over the class's share of all rows, {base_rate:.1%}."
    )
    header = ["Threshold", "Rows flagged", "Precision", "Recall", "Lift"]
    return ReportTable("thresholds", "Thresholds", caption, header, rows)


def cost_rule(positive: str) -> str:
    return (
        f"If missing a row of {positive!r} costs r times as much as a false alarm, the cheapest threshold is "
        f"1 / (1 + r): for r = {_COST_RATIO}, fit with --threshold {1 / (1 + _COST_RATIO):.3f}."
    )
