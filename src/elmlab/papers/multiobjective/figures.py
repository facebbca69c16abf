"""Draw the figures of a multi-objective search: its fronts, its progress, and its fit to sinc."""

from collections.abc import Iterator

import numpy as np
import pandas as pd
from matplotlib import colormaps

from elmlab.analysis.results import StudyResults
from elmlab.analysis.style import FAINT, GREY, INK, Colours, Plot, legend_above, log_axis, panels


def _by_dataset(results: StudyResults, rows: pd.DataFrame) -> dict[str, pd.DataFrame]:
    """Return each data set's rows with a positive, finite LOO error. One kind of split is enough for a picture."""
    rows = rows[(rows["split"] == rows["split"].max()) & np.isfinite(rows["rmse_loo"]) & (rows["rmse_loo"] > 0)]
    return {
        dataset: rows[rows["dataset"] == dataset] for dataset in results.datasets if dataset in set(rows["dataset"])
    }


def fronts_figure(results: StudyResults, groups: dict[str, pd.DataFrame]) -> Plot:
    fronts = pd.concat(groups.values())
    method = fronts.groupby("method").apply(lambda rows: rows.groupby("dataset")["n_hidden"].nunique().max()).idxmax()
    widths = sorted(fronts.loc[fronts["method"] == method, "n_hidden"].unique())
    shades = dict(zip(widths, colormaps["viridis"](np.linspace(0.9, 0, len(widths))), strict=True))
    figure, axes = panels([results.title(dataset) for dataset in groups], height=2)
    handles, star = {}, {}
    for axis, rows in zip(axes, groups.values(), strict=True):
        rows = rows[rows["method"] == method].sort_values("weight_norm")
        for width, front in rows.groupby("n_hidden"):
            line = {"color": shades[width], "markersize": 2.5, "linewidth": 0.6}
            [handles[width]] = axis.plot(front["weight_norm"], front["rmse_loo"], ".-", **line)
        chosen = rows.loc[rows["chosen"], ["weight_norm", "rmse_loo"]].to_numpy().T
        [star["chosen"]] = axis.plot(*chosen, "*", color="white", markeredgecolor=INK, markersize=10)
        if len(rows):
            log_axis(axis, "x")
    figure.supxlabel("Norm of the output weights")
    figure.supylabel(f"LOO RMSE, in {results.units}")
    legend_above(figure, {f"{width} nodes": handles[width] for width in widths} | star, columns=7)
    caption = f"{results.name(method)}, first repetition: each width's front, and the model chosen from their union."
    return Plot("fronts", "Fronts of LOO error against weight norm", caption, figure)


def progress_figure(results: StudyResults, groups: dict[str, pd.DataFrame], colours: Colours) -> Plot:
    figure, axes = panels([results.title(dataset) for dataset in groups])
    handles = {}
    for axis, rows in zip(axes, groups.values(), strict=True):
        for (method, _), search in rows.groupby(["method", "architecture"]):
            band = search.groupby("evaluations")["rmse_loo"].quantile([0.25, 0.5, 0.75]).unstack()
            axis.fill_between(band.index, band[0.25], band[0.75], color=colours[method], alpha=0.2, linewidth=0)
            line = {"color": colours[method], "marker": colours.marker(method), "markersize": 3.5}
            [handles[results.name(method)]] = axis.plot(band[0.5], **line)
        log_axis(axis, "x")
    figure.supxlabel("Evaluations")
    figure.supylabel(f"Lowest LOO RMSE, in {results.units}")
    legend_above(figure, handles)
    caption = "Medians and quartiles over repetitions. The searches minimise this error, so it is no test error."
    return Plot("search_progress", "The progress of the searches", caption, figure)


def sinc_figure(curve: pd.DataFrame, method: str, colour: str) -> Plot:
    titles = {"knee": "Knee", "lowest_loo": "Lowest LOO error"}
    figure, axes = panels(list(titles.values()), height=2.1, sharey=True)
    points, handles, gaps = curve[curve["pick"] == "training"], {}, []
    for axis, pick in zip(axes, titles, strict=True):
        x, y = curve.loc[curve["pick"] == pick, ["x", "y"]].to_numpy().T
        truth = np.sinc(x / np.pi)
        dots = {"color": GREY, "markerfacecolor": FAINT, "markersize": 3, "markeredgewidth": 0.2}
        [handles["training rows"]] = axis.plot(points["x"], points["y"], "o", **dots)
        [handles[method]] = axis.plot(x, y, color=colour, linewidth=1.8)
        [handles["sin(x) / x"]] = axis.plot(x, truth, "--", color=INK, linewidth=0.9)
        axis.set_xlabel("x")
        gaps.append(np.sqrt(np.mean((y - truth) ** 2)))
    legend_above(figure, handles)
    caption = (
        f"Raw x, {len(points)} noisy rows, {curve['architecture'].iloc[0]} nodes. RMSE against the true curve: "
        f"{gaps[0]:.4f} for the knee, {gaps[1]:.4f} for the lowest LOO error."
    )
    return Plot("sinc", "The fit to sinc", caption, figure)


def search_figures(results: StudyResults, colours: Colours) -> Iterator[Plot]:
    fronts, progress = (
        results.detail(name) if results.asks_for_figure(name, "multiobjective") else None
        for name in ("fronts", "search_progress")
    )
    if fronts is not None and (groups := _by_dataset(results, fronts)):
        yield fronts_figure(results, groups)
    if (curve := results.detail("curve")) is not None:
        method = curve["method"].iloc[0]
        yield sinc_figure(curve, results.name(method), Colours({*results.methods, method})[method])
    if progress is not None and (groups := _by_dataset(results, progress[~progress["architecture"].str.contains("-")])):
        yield progress_figure(results, groups, colours)
