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

MAX_TRAINING_ROWS = 4000  # Every variant fits every table, so the tables are cut.
MAX_TEST_ROWS = 5000
SMALL_ROWS = 1500  # On fewer, one split is too noisy.
SPLITS_OF_SMALL = 3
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
    dataset = real_table(name)
    X = dataset.table.select(dataset.inputs).to_frame()
    y = dataset.table[dataset.target].values
    train, test = np.split(np.random.default_rng(seed).permutation(len(y)), [2 * len(y) // 3])
    train = train[:MAX_TRAINING_ROWS]
    test = test[:MAX_TEST_ROWS]

    model = AutoELMRegressor(random_state=seed)
    model._recipe = VARIANTS[variant]
    model._warm_up()
    started = time.process_time()
    model.fit(X.iloc[train], y[train])
    seconds = time.process_time() - started

    low, high = model.predict_interval(X.iloc[test]).T
    return {
        "variant": variant,
        "name": name,
        "rmse": np.sqrt(np.mean(np.square(model.predict(X.iloc[test]) - y[test]))),
        "seconds": seconds,
        "covered": np.mean((low <= y[test]) & (y[test] <= high)),
    }


def main(variants: list[str]) -> None:
    names = load_config().settings.studies["wide"].datasets
    splits = []
    for name in names:
        n_splits = SPLITS_OF_SMALL if catalogue()[name].rows < SMALL_ROWS else 1
        splits += [(name, seed) for seed in range(n_splits)]
    scores = Parallel(n_jobs=-1)(delayed(score)(variant, *split) for split in splits for variant in variants)
    means = pd.DataFrame(scores).groupby(["variant", "name"]).mean()

    rows: list[list[Cell | str]] = []
    for variant in variants:
        by_table = means.loc[variant]
        ratios = by_table["rmse"] / means.loc["nothing", "rmse"]
        mean_ratio = number(np.exp(np.log(ratios).mean()), ".3f")
        worst = "" if variant == "nothing" else f"{ratios.max():.3f} ({ratios.idxmax()})"
        time_ratio = number(by_table["seconds"].sum() / means.loc["nothing", "seconds"].sum(), ".2f")
        coverage = number(by_table["covered"].min(), ".0%")
        rows.append([variant, mean_ratio, worst, time_ratio, coverage])

    caption = (
        f"Relative to the whole method at its defaults, on {len(names)} tables cut to {MAX_TRAINING_ROWS:,} training "
        f"rows: {SPLITS_OF_SMALL} splits of those under {SMALL_ROWS:,} rows, and one of the others."
    )
    header = ["Left out", "RMSE, geometric mean", "RMSE, worst", "CPU time", "Lowest coverage"]
    text = ReportTable("ablation", "Ablation", caption, header, rows).markdown()
    print(text)
    if "--write-docs" in sys.argv:
        refill(Path(__file__).parents[1] / "docs" / "auto-elm.md", {"bench/ablation": text})


if __name__ == "__main__":
    main(list(VARIANTS))
