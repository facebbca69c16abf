"""AutoELMRegressor without one ingredient at a time. It needs the real data, and ten CPU minutes.

Its splits are not those of the study `baselines`.
"""

import sys
import time
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
from harness import STAND_INS, problem
from joblib import Parallel, delayed

from elmlab import AutoELMRegressor
from elmlab.analysis.docs import refill
from elmlab.analysis.tables import Cell, ReportTable, number
from elmlab.core.stack import Recipe
from elmlab.data.sources import catalogue

FULL = Recipe()
VARIANTS = {
    "nothing": FULL,
    "the metrics from gradients": replace(FULL, probe_rounds=0),
    "the penalty on the function's norm": replace(FULL, penalises_norm=False),
    "the residual member": replace(FULL, fits_residuals=False),
    "cross-fitting on small tables": replace(FULL, cross_fits=False),
    "the Manhattan members": replace(FULL, kinds=tuple(k for k in FULL.kinds if k.unit != "manhattan")),
    "the rotated members": replace(FULL, kinds=tuple(k for k in FULL.kinds if not k.rotates)),
    "the log-target member": replace(FULL, kinds=tuple(k for k in FULL.kinds if not k.log_target)),
    "the wide member": replace(FULL, kinds=tuple(k for k in FULL.kinds if not k.plain_ridge)),
    "the ranked views": replace(FULL, kinds=tuple(k._replace(view="linear") for k in FULL.kinds)),
}


def score(variant: str, name: str, seed: int) -> dict[str, object]:
    data, model = problem(name, seed), AutoELMRegressor(random_state=seed)
    if STAND_INS:
        raise SystemExit("The ablation needs the real data: set ELMLAB_MIRROR, or allow downloads.")
    model._recipe = VARIANTS[variant]
    started = time.process_time()
    model.fit(data.X, data.y)
    seconds, (low, high) = time.process_time() - started, model.predict_interval(data.X_test).T
    covered = np.mean((low <= data.y_test) & (data.y_test <= high))
    return {
        "variant": variant,
        "name": name,
        "rmse": data.rmse((low + high) / 2),
        "seconds": seconds,
        "covered": covered,
    }


def main(variants: list[str]) -> None:
    splits = [(n, s) for n, source in catalogue().items() if source.url for s in range(1 if source.rows > 1000 else 5)]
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
    caption = "Relative to the whole method, on all 16 data sets: five splits of the small ones, one of the others."
    header = ["Left out", "RMSE, geometric mean", "RMSE, worst", "CPU time", "Lowest coverage"]
    print(text := ReportTable("ablation", "Ablation", caption, header, rows).markdown())
    if "--write-docs" in sys.argv:
        refill(Path(__file__).parents[1] / "docs" / "auto-elm.md", {"bench/ablation": text})


if __name__ == "__main__":
    main(list(VARIANTS))
