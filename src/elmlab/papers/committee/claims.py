"""State the claims of the regularized-committee paper, and judge each by its rule."""

from typing import Any

import numpy as np
import pandas as pd

from elmlab.analysis.results import ENTRY_KEYS
from elmlab.evaluation.statistics import LEVEL, paired_test
from elmlab.papers import verdicts
from elmlab.papers.committee.tables import ELM, LINEAR, MEAN, REGULARIZED
from elmlab.papers.published import PaperResults
from elmlab.papers.verdicts import BY_CASES, HOLDS, Claim, Undecidable, by_cases, graded, means_of, tally

_ALPHA_MARGIN = 0.005  # An overall error that is relatively this close to the lowest makes the claim hold in part.


def _errors(results: PaperResults, methods: list[str], datasets: list[str] | None = None) -> dict[str, pd.DataFrame]:
    """Return the test errors as runs x methods, on these data sets or else on all the paper's."""
    return verdicts.paired_values(results, datasets or results.published["datasets"], "resampled", methods)


def _is_best(results: PaperResults) -> tuple[str, str]:
    means = means_of(_errors(results, [ELM, LINEAR, REGULARIZED]))
    best = means.idxmin(axis=1) == REGULARIZED
    outcome = HOLDS if best.sum() >= results.published["claims"]["best_on"] else by_cases(best)
    return outcome, f"Lowest on {tally(results, best)}."


def _stars(results: PaperResults) -> tuple[str, str]:
    level = results.published["star_level"]
    starred = [dataset for dataset, row in results.published["datasets"].items() if row["star"]]
    plain_p = {}
    corrected_p = {}
    for dataset, errors in _errors(results, [LINEAR, REGULARIZED], starred).items():
        differences = errors[REGULARIZED] - errors[LINEAR]
        _, plain_p[dataset] = paired_test(differences, one_tailed=True)
        corrected_p[dataset] = results.corrected_p(dataset, differences, one_tailed=True)

    has_star = pd.Series(plain_p) < level
    corrected = pd.Series(corrected_p)
    if corrected.isna().all():
        note = verdicts.NO_CORRECTED_TEST
    else:
        note = (
            f"Corrected for the overlap of the splits, {(corrected < level).sum()} reach p < {level} and "
            f"{(corrected < LEVEL).sum()} reach p < {LEVEL}."
        )
    return by_cases(has_star), f"By the paper's test, on {tally(results, has_star)}. {note}"


def _committees_improve(results: PaperResults) -> tuple[str, str]:
    means = means_of(_errors(results, [ELM, LINEAR, REGULARIZED]))
    linear = means[LINEAR] < means[ELM]
    regularized = means[REGULARIZED] < means[ELM]
    evidence = f"The linear one on {tally(results, linear)}, the regularized one on {tally(results, regularized)}."

    worse = []
    for dataset in means.index:
        errors = dict(zip(results.published["methods"], results.published["datasets"][dataset]["rmse"], strict=True))
        if errors[LINEAR] > errors[ELM]:
            worse.append(results.title(dataset))
    if worse:
        evidence += f" The paper's own Table 2 contradicts the claim: its linear one is worse on {' and '.join(worse)}."
    return by_cases([*linear, *regularized]), evidence


def _large_gain(results: PaperResults) -> tuple[str, str]:
    claim = results.published["claims"]["large_gain"]
    means = means_of(_errors(results, [ELM, REGULARIZED], claim["datasets"]))
    gains = 1 - means[REGULARIZED] / means[ELM]
    evidence = ", ".join(f"{results.title(dataset)} {gain:.1%}" for dataset, gain in gains.items())
    return by_cases(gains > claim["share"]), f"{evidence}."


def _sweep(results: PaperResults) -> pd.DataFrame | None:
    """Return the sweep over alpha, for the runs that the other verdicts use."""
    datasets = list(_errors(results, [REGULARIZED]))
    sweep = results.detail("l1_ratio_sweep")
    if sweep is None:
        return None

    split = results.resampled
    entries = {dataset: verdicts.entry_of(results, dataset, split, REGULARIZED) for dataset in datasets}
    runs = results.ok
    used = runs[(runs["split"] == split) & (runs["entry"] == runs["dataset"].map(entries))]
    return sweep.merge(used[ENTRY_KEYS].drop_duplicates())


def _regularized_means(results: PaperResults, column: str) -> pd.Series:
    """Return the regularized committee's mean of a column of runs.csv, on each of the paper's data sets."""
    paired = verdicts.paired_values(results, results.published["datasets"], "resampled", [REGULARIZED], column)
    return means_of(paired)[REGULARIZED]


def _dropped(results: PaperResults) -> tuple[str, str]:
    members = _regularized_means(results, "members")
    kept = _regularized_means(results, "members_kept")
    ours = (members - kept).mean()

    sweep = _sweep(results)
    stops_early = results.description.methods[REGULARIZED].arguments.get("early_stop")
    if sweep is None or sweep.empty or stops_early:
        evidence = f"{ours:.2f} of {members.mean():.0f}."
    else:
        early = sweep.loc[sweep["early_stop"], "members_dropped"].mean()
        evidence = f"{ours:.2f} when the whole path is solved; {early:.2f} with glmnet's early stop on the exact path."

    distance = abs(ours - results.published["claims"]["members_dropped"])
    return graded(holds=distance <= 1, in_part=distance <= 2), evidence


def _best_alpha(results: PaperResults) -> tuple[str, str]:
    claimed = results.published["claims"]["best_l1_ratio"]
    sweep = _sweep(results)
    if sweep is None or sweep.empty:
        raise Undecidable("The study has no l1_ratio_sweep of the regularized committee.")
    errors = sweep[~sweep["early_stop"]].pivot_table("rmse_test", index="dataset", columns="l1_ratio")
    if claimed not in errors or errors.shape[1] < 3:
        raise Undecidable(f"The l1_ratio_sweep needs {claimed} and two other values.")

    overall = np.exp(np.log(errors).mean())
    excess = overall[claimed] / overall.min() - 1
    evidence = (
        f"The lowest overall error is at alpha = {overall.idxmin():g}. Alpha = {claimed} is {excess:.2%} above it, and "
        f"the best on {tally(results, errors.idxmin(axis=1) == claimed)}."
    )
    return graded(holds=excess == 0, in_part=excess <= _ALPHA_MARGIN), evidence


def claims(published: dict[str, Any]) -> list[Claim]:
    """Return the claims in the order of the report, worded with the paper's numbers."""
    stated = published["claims"]
    datasets = published["datasets"]
    n_starred = sum(row["star"] for row in datasets.values())
    return [
        verdicts.ERRORS_REPRODUCE,
        Claim(
            f"The regularized committee is the best of the three on {stated['best_on']} of {len(datasets)} data sets",
            "Holds if its mean test error is the lowest on at least that many, and in part if on at least half.",
            _is_best,
        ),
        Claim(
            f"It beats the linear committee with p < {published['star_level']} on {n_starred} data sets",
            f"A case is a starred data set, true if our one-tailed paired t-test stars it too. {BY_CASES}",
            _stars,
        ),
        Claim(
            "Both committees improve on a single ELM",
            f"A case is a committee on a data set, true if its mean test error is the lower. {BY_CASES}",
            _committees_improve,
        ),
        Claim(
            f"The gain over ELM is more than {stated['large_gain']['share']:.0%} on four named data sets",
            f"A case is one of them. {BY_CASES}",
            _large_gain,
        ),
        Claim(
            f"{stated['members_dropped']} of the 20 members are dropped on average",
            "Holds if our mean is within one member of that, and in part if within two.",
            _dropped,
        ),
        Claim(
            f"Alpha = {stated['best_l1_ratio']} is the best mix of lasso and ridge",
            f"Holds if its geometric mean of test errors is the lowest, in part if within {_ALPHA_MARGIN:.1%} of it.",
            _best_alpha,
        ),
        Claim(
            "The elastic net beats the plain mean of the members",
            f"A case is a data set, true if its mean test error is the lower. {BY_CASES}",
            lambda results: verdicts.judge_duel(results, datasets, REGULARIZED, MEAN),
            is_the_papers=False,
        ),
    ]
