"""Draw the figures of the width sweep and of an elastic-net path."""

from collections.abc import Iterator

import pandas as pd

from elmlab.analysis.results import StudyResults
from elmlab.analysis.style import FAINT, GREY, INK, Colours, Plot, legend_above, log_axis, panels
from elmlab.papers.committee.sweep_tables import sweep_means


def _axis_top(errors: pd.Series) -> float:
    """Return an axis top that shows most of the curve but keeps its minimum legible. Narrow layers have huge errors."""
    at_least, most_of_the_curve, at_most = 1.35 * errors.min(), errors.quantile(0.7), 3 * errors.min()
    return min(max(at_least, most_of_the_curve), at_most)


def width_figure(results: StudyResults, sweep: pd.DataFrame) -> Plot:
    means, colour = sweep_means(sweep), Colours(["elm"])["elm"]
    bands = sweep.groupby(["dataset", "n_hidden"])["rmse_validation"].quantile([0.1, 0.9]).unstack()
    figure, axes = panels([results.title(dataset) for dataset in results.datasets], columns=4, height=1.55)
    handles = {}
    for axis, dataset in zip(axes, results.datasets, strict=True):
        curve, band = means.loc[dataset], bands.loc[dataset]
        validation = curve["rmse_validation"]
        axis.fill_between(band.index, band[0.1], band[0.9], color=colour, alpha=0.25, linewidth=0)
        [handles["validation"]] = axis.plot(validation, color=colour)
        [handles["leave-one-out"]] = axis.plot(curve["rmse_loo"], color=INK, linewidth=0.7)
        [handles["lowest"]] = axis.plot(validation.idxmin(), validation.min(), "o", color=INK, markersize=3)
        for width in results.datasets[dataset].widths:
            handles["the study's width"] = axis.axvline(width, color=GREY, linestyle=":", linewidth=0.9)
        low, high = band[0.1].min(), min(band[0.9].max(), _axis_top(validation))
        if high > low:
            axis.set_ylim(low - 0.08 * (high - low), high)
    figure.supxlabel("Hidden nodes")
    figure.supylabel(f"RMSE, in {results.units}")
    legend_above(figure, handles)
    caption = (
        f"A plain ELM: means of {sweep['repetition'].nunique()} initialisations, and the central 80% of their "
        "validation errors. The axes are cut off above."
    )
    return Plot("width_sweep", "Error against width", caption, figure)


def path_figure(results: StudyResults, paths: pd.DataFrame, colours: Colours) -> Plot:
    keys = ["dataset", "split", "method", "architecture"]
    first = paths.iloc[paths["dataset"].map(list(results.datasets).index).argmin()]
    path = paths[(paths[keys] == first[keys]).all(axis=1)]
    bic, colour = path.groupby("penalty")["bic"].first(), colours[first["method"]]
    chosen = bic[::-1].idxmin()
    figure, (left, right) = panels(["Members' weights", "BIC"], height=2.1, sharex=True)
    kept = path.loc[(path["penalty"] == chosen) & (path["weight"] != 0), "member"]
    handles = {}
    for member, rows in path.groupby("member"):
        label, shade, order = ("kept", colour, 2) if member in kept.values else ("dropped", FAINT, 1)
        [handles[label]] = left.plot(rows["penalty"], rows["weight"], color=shade, linewidth=0.9, zorder=order)
    right.plot(bic, color=colour)
    for axis in (left, right):
        handles["lowest BIC"] = axis.axvline(chosen, color=INK, linestyle=":", linewidth=0.9)
        axis.set_xlabel("Penalty (lambda)")
        log_axis(axis, "x")
    if (high := bic.quantile(0.65)) > bic.min():
        right.set_ylim(bic.min() - 0.05 * (high - bic.min()), high)
    legend_above(figure, handles)
    caption = (
        f"{results.title(first['dataset'])}, first repetition: the lowest BIC keeps {len(kept)} of "
        f"{path['member'].nunique()} members. The BIC axis is cut off above."
    )
    return Plot("elastic_net_path", "One elastic-net path", caption, figure)


def sweep_figures(results: StudyResults, colours: Colours) -> Iterator[Plot]:
    if (sweep := results.detail("width_sweep")) is not None:
        yield width_figure(results, sweep)
    paths = results.detail("elastic_net_path") if results.asks_for_figure("elastic_net_path", "committee") else None
    if paths is not None and (paths := paths[paths["penalty"] > 0]).size:
        yield path_figure(results, paths, colours)
