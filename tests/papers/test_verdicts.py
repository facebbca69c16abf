"""Verdicts on invented rows whose right verdict is known."""

import numpy as np
import pandas as pd
import pytest
from invented import invented_results

from elmlab.common.files import PROJECT, read_yaml
from elmlab.papers.committee import claims as committee_claims
from elmlab.papers.committee.reporting import CommitteeResults
from elmlab.papers.multiobjective import claims as multiobjective_claims
from elmlab.papers.multiobjective.reporting import MultiobjectiveResults

PAPERS = read_yaml(PROJECT / "data" / "published.yaml")
COMMITTEE = PAPERS["committee"]["datasets"]


def results_of(folder, paper, groups, repetitions=50, sweep=None):
    """A group has the keys and the means of its runs. Its errors get 2% of noise that all methods share."""
    noise = 1 + 0.02 * np.linspace(-1, 1, repetitions)
    noisy = []
    for group in groups:
        noisy.append({key: value * noise if key.startswith("rmse") else value for key, value in group.items()})
    if sweep:
        (folder / "details").mkdir(exist_ok=True)
        pd.DataFrame(sweep).assign(method="regularized_committee").to_csv(
            folder / "details/l1_ratio_sweep.csv", index=False
        )
    kind = CommitteeResults if paper == "committee" else MultiobjectiveResults
    return invented_results(folder, noisy, repetitions, kind, paper=paper)


def committee_outcomes(folder, factor=lambda dataset: 1, dropped=7, best_alpha=0.2, datasets=COMMITTEE, **options):
    groups = []
    sweep = []
    for dataset in datasets:
        keys = {"dataset": dataset, "architecture": COMMITTEE[dataset]["n_hidden"], "members": 20}
        elm, linear, regularized = COMMITTEE[dataset]["rmse"]
        errors = {"elm": elm, "linear_committee": linear, "regularized_committee": regularized * factor(dataset)}
        errors["mean_committee"] = elm
        for method, error in errors.items():
            groups.append(keys | {"method": method, "rmse_test": error, "members_kept": 20 - dropped})
        for alpha in (0, 0.2, 1):
            setting = {"split": "resampled", "l1_ratio": alpha, "early_stop": False}
            sweep.append(keys | setting | {"rmse_test": 1 + abs(alpha - best_alpha), "members_dropped": 0})
    results = results_of(folder, "committee", groups, sweep=sweep, **options)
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
    paper = PAPERS["multiobjective"]
    groups = []
    for split in ("fixed", "resampled"):
        for dataset in paper["claims"]["datasets"]:
            for method in ["lm", "elm", "e_elm", "elm_floo", "elm_floo_grown", "random_search", "elm_loo_sized"]:
                width = paper["tables"][split].get(dataset, {}).get(method, {}).get("n_hidden", 9)
                measures = dict.fromkeys(
                    ["rmse_train", "rmse_test", "rmse_loo", "n_hidden", "n_hidden_knee", "n_hidden_lowest_loo"],
                    value if "floo" in method else 1,
                )
                keys = {"dataset": dataset, "split": split, "method": method, "architecture": width}
                groups.append(keys | measures | {"front_loo_ratio": span, "front_norm_ratio": span})
    results = results_of(tmp_path, "multiobjective", groups)
    outcomes = [claim.verdict(results).outcome for claim in multiobjective_claims.claims(paper)]
    assert outcomes == ["does not hold"] + [outcome] * 7
