"""AutoELMRegressor without one ingredient at a time. It needs the real data, and about 20 CPU minutes.

Its splits are not those of the study `wide`.
"""

import sys
import time
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
from harness import real_table
from joblib import Parallel, delayed
from marked_blocks import refill

from elmlab import AutoELMRegressor
from elmlab.analysis.report_table import Cell, ReportTable, number
from elmlab.auto.recipe import Recipe
from elmlab.data.sources import catalogue
from elmlab.study.config.loading import load_config

MAX_TRAINING_ROWS, MAX_TEST_ROWS = 4000, 5000
SMALL_ROWS, SPLITS_OF_SMALL = 1500, 3
FULL = Recipe()
VARIANTS = {
    "nothing": FULL,
    "learning the metrics": replace(FULL, steps=0, steps_a_fold=0),
    "the warps": replace(FULL, warps=False),
    "the mixing": replace(FULL, mixes=False),
    "the Manhattan kernel": replace(FULL, kernels=("matern",)),
    "the Matérn kernel": replace(FULL, kernels=("manhattan",)),
    "neighbourhood blocks": replace(FULL, neighbourhoods=False),
    "the logarithm": replace(FULL, scales=("plain", "plain")),
    "cross-fitting": replace(FULL, cross_fits=False),
    "the trees and the linear member": replace(FULL, tree_member=False, linear_member=False),
    "the corrections": replace(FULL, corrects=False),
}


def score(variant: str, name: str, seed: int) -> dict[str, object]:
    dataset, model = real_table(name), AutoELMRegressor(random_state=seed)
    X, y = dataset.table.select(dataset.inputs).to_frame(), dataset.table[dataset.target].values
    train, test = np.split(np.random.default_rng(seed).permutation(len(y)), [2 * len(y) // 3])
    train, test = train[:MAX_TRAINING_ROWS], test[:MAX_TEST_ROWS]
    model._recipe = VARIANTS[variant]
    model._warm_up()
    started = time.process_time()
    model.fit(X.iloc[train], y[train])
    seconds, (low, high) = time.process_time() - started, model.predict_interval(X.iloc[test]).T
    return {
        "variant": variant,
        "name": name,
        "rmse": np.sqrt(np.mean(np.square(model.predict(X.iloc[test]) - y[test]))),
        "seconds": seconds,
        "covered": np.mean((low <= y[test]) & (y[test] <= high)),
    }


def main(variants: list[str]) -> None:
    names = load_config().settings.studies["wide"].datasets
    splits = [(n, seed) for n in names for seed in range(SPLITS_OF_SMALL if catalogue()[n].rows < SMALL_ROWS else 1)]
    scores = Parallel(n_jobs=-1)(delayed(score)(variant, *split) for split in splits for variant in variants)
    means = pd.DataFrame(scores).groupby(["variant", "name"]).mean()
    rows: list[list[Cell | str]] = []
    for variant in variants:
        own = means.loc[variant]
        ratios = own["rmse"] / means.loc["nothing", "rmse"]
        worst = "" if variant == "nothing" else f"{ratios.max():.3f} ({ratios.idxmax()})"
        time_ratio = own["seconds"].sum() / means.loc["nothing", "seconds"].sum()
        cells = number(np.exp(np.log(ratios).mean()), ".3f"), worst, number(time_ratio, ".2f")
        rows.append([variant, *cells, number(own["covered"].min(), ".0%")])
    caption = (
        f"Relative to the whole method at its defaults, on {len(names)} tables cut to {MAX_TRAINING_ROWS:,} training "
        f"rows: {SPLITS_OF_SMALL} splits of those under {SMALL_ROWS:,} rows, and one of the others."
    )
    header = ["Left out", "RMSE, geometric mean", "RMSE, worst", "CPU time", "Lowest coverage"]
    print(text := ReportTable("ablation", "Ablation", caption, header, rows).markdown())
    if "--write-docs" in sys.argv:
        refill(Path(__file__).parents[1] / "docs" / "auto-elm.md", {"bench/ablation": text})


if __name__ == "__main__":
    main(list(VARIANTS))
