"""Verdicts on invented rows whose right verdict is known."""

import json

import numpy as np
import pandas as pd
import pytest

from elmlab.analysis.comparison import Comparison
from elmlab.analysis.run_tables import failure_tables
from elmlab.common.files import PROJECT, file_sha256, read_yaml
from elmlab.papers.committee import claims as committee_claims
from elmlab.papers.committee.reporting import CommitteeResults
from elmlab.papers.multiobjective import claims as multiobjective_claims
from elmlab.papers.multiobjective.reporting import MultiobjectiveResults

PAPERS = read_yaml(PROJECT / "data" / "published.yaml")
COMMITTEE = PAPERS["committee"]["datasets"]


def results_of(folder, paper, cells, repetitions=50, sweep=None):
    """A cell is a row's keys and means. Its errors get 2% of noise that all methods share."""
    noise = 1 + 0.02 * np.linspace(-1, 1, repetitions)
    runs = pd.concat(
        pd.DataFrame(
            {"split": "resampled", "status": "ok", "repetition": range(repetitions), "n_train": 2, "n_test": 1}
            | {key: value * noise if key.startswith("rmse") else value for key, value in cell.items()}
        )
        for cell in cells
    )
    (folder / "details").mkdir(exist_ok=True)
    runs.to_csv(folder / "runs.csv", index=False)
    if "rmse_loo" in runs:
        runs.to_csv(folder / "details" / "search_progress.csv", index=False)
        runs.drop(columns="rmse_loo").to_csv(folder / "runs.csv", index=False)
    if sweep:
        pd.DataFrame(sweep).to_csv(folder / "details" / "l1_ratio_sweep.csv", index=False)
    study = {
        "name": paper,
        "settings": {"paper": paper, **PAPERS[paper]["protocol"]},
        "datasets": {name: {"title": name} for name in runs["dataset"]},
        "methods": {method: {"estimator": ""} for method in runs["method"]},
        "runs_sha256": file_sha256(folder / "runs.csv"),
    }
    (folder / "details" / "study.json").write_text(json.dumps(study))
    return (CommitteeResults if paper == "committee" else MultiobjectiveResults)(folder)


def committee_outcomes(folder, factor=lambda dataset: 1, dropped=7, best_alpha=0.2, datasets=COMMITTEE, **options):
    cells, sweep = [], []
    for dataset in datasets:
        keys = {"dataset": dataset, "architecture": COMMITTEE[dataset]["n_hidden"], "members": 20}
        elm, linear, regularized = COMMITTEE[dataset]["rmse"]
        errors = {"elm": elm, "linear_committee": linear, "regularized_committee": regularized * factor(dataset)}
        errors["mean_committee"] = elm
        cells += [keys | {"method": m, "rmse_test": e, "members_kept": 20 - dropped} for m, e in errors.items()]
        sweep += [
            keys
            | {"split": "resampled", "l1_ratio": a, "early_stop": False, "rmse_test": 1 + abs(a - best_alpha)}
            | {"members_dropped": 0}
            for a in (0, 0.2, 1)
        ]
    results = results_of(folder, "committee", cells, sweep=sweep, **options)
    return [claim.verdict(results).outcome for claim in committee_claims.claims(results.published)]


def test_the_papers_own_numbers_bear_it_out_but_for_two_linear_committees(tmp_path):
    assert committee_outcomes(tmp_path) == ["holds"] * 3 + ["holds in part"] + ["holds"] * 4


def test_worse_numbers_change_the_verdicts(tmp_path):
    outcomes = committee_outcomes(tmp_path, lambda dataset: 2, dropped=2, best_alpha=1)
    assert outcomes == ["holds in part"] + ["does not hold"] * 7
    outcomes = committee_outcomes(tmp_path, lambda dataset: 2 if dataset == "boston" else 1, dropped=5)
    assert outcomes == ["holds in part"] * 6 + ["holds", "holds in part"]


def test_few_repetitions_or_missing_data_give_no_verdict(tmp_path):
    assert set(committee_outcomes(tmp_path, repetitions=10)) == {"cannot be given"}
    assert set(committee_outcomes(tmp_path, datasets=list(COMMITTEE)[:5])) == {"cannot be given"}


@pytest.mark.parametrize(("value", "span", "outcome"), [(0.5, 3, "holds"), (2, 1, "does not hold")])
def test_multiobjective_claims_follow_the_rows(tmp_path, value, span, outcome):
    paper, cells = PAPERS["multiobjective"], []
    for split in ("fixed", "resampled"):
        for dataset in paper["claims"]["datasets"]:
            for method in ["lm", "elm", "e_elm", "elm_floo", "elm_floo_grown", "random_search", "elm_loo_sized"]:
                width = paper["tables"][split].get(dataset, {}).get(method, {}).get("n_hidden", 9)
                measures = dict.fromkeys(
                    ["rmse_train", "rmse_test", "rmse_loo", "n_hidden"], value if "floo" in method else 1
                )
                keys = {"dataset": dataset, "split": split, "method": method, "architecture": width}
                cells.append(keys | measures | {"front_loo_ratio": span, "front_norm_ratio": span})
    results = results_of(tmp_path, "multiobjective", cells)
    outcomes = [claim.verdict(results).outcome for claim in multiobjective_claims.claims(paper)]
    assert outcomes == ["does not hold"] + [outcome] * 7


def test_comparisons_use_the_repetitions_that_all_completed(tmp_path):
    statuses = {"a": "ok", "b": ["failed: x", "ok", "ok", "ok"], "c": "failed: y"}
    common = {"dataset": "d", "architecture": "", "rmse_test": 1.0, "rmse_train": 1.0, "n_hidden": 1, "fit_seconds": 1}
    results = results_of(tmp_path, "committee", [common | {"method": m, "status": s} for m, s in statuses.items()], 4)
    comparison = Comparison(results, "resampled")
    assert list(comparison.scores["d"].index) == [1, 2, 3]
    counts = [[cell.text for cell in row[-2:]] for row in comparison.error_table().cells]
    assert counts == [["3", "0"], ["3", "1"], ["0", "4"]]
    assert "5 of 12 runs" in next(failure_tables(results)).caption
