"""State the claims of the regularized-committee paper, and judge each by its rule."""

from typing import Any

import numpy as np
import pandas as pd

from elmlab.evaluation.statistics import LEVEL, paired_test
from elmlab.papers import verdicts
from elmlab.papers.committee.tables import ELM, LINEAR, MEAN, REGULARIZED
from elmlab.papers.published import PaperResults
from elmlab.papers.verdicts import BY_CASES, FAILS, HOLDS, IN_PART, Claim, Undecidable, by_cases, means_of, tally

_ALPHA_MARGIN = 0.005


def _errors(results: PaperResults, methods: list[str], datasets: Any = None) -> dict[str, pd.DataFrame]:
    return verdicts.paired_values(results, datasets or results.published["datasets"], "resampled", methods)


def _is_best(results: PaperResults) -> tuple[str, str]:
    best = means_of(_errors(results, [ELM, LINEAR, REGULARIZED])).idxmin(axis=1) == REGULARIZED
    outcome = HOLDS if best.sum() >= results.published["claims"]["best_on"] else by_cases(best)
    return outcome, f"Lowest on {tally(results, best)}."


def _stars(results: PaperResults) -> tuple[str, str]:
    level, starred = results.published["star_level"], [d for d, r in results.published["datasets"].items() if r["star"]]
    differences = {d: t[REGULARIZED] - t[LINEAR] for d, t in _errors(results, [LINEAR, REGULARIZED], starred).items()}
    plain = pd.Series({d: paired_test(values, one_tailed=True)[1] for d, values in differences.items()})
    corrected = np.array([results.corrected_p(d, values, one_tailed=True) for d, values in differences.items()])
    after_correction = (
        f"Corrected for the overlap of the splits, {(corrected < level).sum()} reach p < {level} and "
        f"{(corrected < LEVEL).sum()} reach p < {LEVEL}."
    )
    note = verdicts.NO_CORRECTED_TEST if np.isnan(corrected).all() else after_correction
    return by_cases(plain < level), f"By the paper's test, on {tally(results, plain < level)}. {note}"


def _committees_improve(results: PaperResults) -> tuple[str, str]:
    means = means_of(_errors(results, [ELM, LINEAR, REGULARIZED]))
    linear, regularized = means[LINEAR] < means[ELM], means[REGULARIZED] < means[ELM]
    evidence = f"The linear one on {tally(results, linear)}, the regularized one on {tally(results, regularized)}."
    published = {
        dataset: dict(zip(results.published["methods"], results.published["datasets"][dataset]["rmse"], strict=True))
        for dataset in means.index
    }
    if worse := [results.title(dataset) for dataset, errors in published.items() if errors[LINEAR] > errors[ELM]]:
        evidence += f" The paper's own Table 2 contradicts the claim: its linear one is worse on {' and '.join(worse)}."
    return by_cases([*linear, *regularized]), evidence


def _large_gain(results: PaperResults) -> tuple[str, str]:
    claim = results.published["claims"]["large_gain"]
    means = means_of(_errors(results, [ELM, REGULARIZED], claim["datasets"]))
    gains = 1 - means[REGULARIZED] / means[ELM]
    return by_cases(gains > claim["share"]), ", ".join(f"{results.title(d)} {g:.1%}" for d, g in gains.items()) + "."


def _sweep(results: PaperResults) -> pd.DataFrame | None:
    """Return the sweep over alpha, for the runs that the other verdicts use."""
    split, datasets = results.resampled, _errors(results, [REGULARIZED])
    if (sweep := results.detail("l1_ratio_sweep")) is None:
        return None
    entries = {dataset: verdicts.entry_of(results, dataset, split, REGULARIZED) for dataset in datasets}
    used = results.ok[(results.ok["split"] == split) & (results.ok["entry"] == results.ok["dataset"].map(entries))]
    keys = ["dataset", "split", "method", "architecture"]
    return sweep.merge(used[keys].drop_duplicates())


def _dropped(results: PaperResults) -> tuple[str, str]:
    members, kept = (
        means_of(verdicts.paired_values(results, results.published["datasets"], "resampled", [REGULARIZED], column))
        for column in ("members", "members_kept")
    )
    ours = (members - kept)[REGULARIZED].mean()
    gap = abs(ours - results.published["claims"]["members_dropped"])
    evidence = f"{ours:.2f} of {members[REGULARIZED].mean():.0f}."
    stops_early = results.description.methods[REGULARIZED].arguments.get("early_stop")
    if (sweep := _sweep(results)) is not None and len(sweep) and not stops_early:
        early = sweep.loc[sweep["early_stop"], "members_dropped"].mean()
        evidence = f"{ours:.2f} when the whole path is solved; {early:.2f} with glmnet's early stop on the exact path."
    return HOLDS if gap <= 1 else IN_PART if gap <= 2 else FAILS, evidence


def _best_alpha(results: PaperResults) -> tuple[str, str]:
    sweep, claimed = _sweep(results), results.published["claims"]["best_l1_ratio"]
    if sweep is None or sweep.empty:
        raise Undecidable("The study has no l1_ratio_sweep of the regularized committee.")
    errors = sweep[~sweep["early_stop"]].pivot_table("rmse_test", "dataset", "l1_ratio")
    if claimed not in errors or errors.shape[1] < 3:
        raise Undecidable(f"The l1_ratio_sweep needs {claimed} and two other values.")
    overall = np.exp(np.log(errors).mean())
    excess = overall[claimed] / overall.min() - 1
    return HOLDS if excess == 0 else IN_PART if excess <= _ALPHA_MARGIN else FAILS, (
        f"The lowest overall error is at alpha = {overall.idxmin():g}. Alpha = {claimed} is {excess:.2%} above it, and "
        f"the best on {tally(results, errors.idxmin(axis=1) == claimed)}."
    )


def claims(published: dict[str, Any]) -> list[Claim]:
    stated, datasets = published["claims"], published["datasets"]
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
