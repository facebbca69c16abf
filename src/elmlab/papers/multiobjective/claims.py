"""State the claims of the multi-objective paper, and judge each by its rule."""

from functools import partial
from typing import Any

import pandas as pd

from elmlab.analysis.report_table import number
from elmlab.papers import verdicts
from elmlab.papers.multiobjective.tables import FLOO, GROWN, LOO_SIZED, RANDOM
from elmlab.papers.published import PaperResults
from elmlab.papers.verdicts import BY_CASES, Claim, Undecidable, by_cases, means_of, paired_values, tally

_CONFLICT = 1.05


def _values(results: PaperResults, methods: list[str], value: str, split: str = "resampled") -> dict[str, pd.DataFrame]:
    return paired_values(results, results.published["claims"]["datasets"], split, methods, value)


def _objectives_conflict(results: PaperResults) -> tuple[str, str]:
    loo, norm = (
        pd.Series({dataset: table[FLOO].median() for dataset, table in _values(results, [FLOO], column).items()})
        for column in ("front_loo_ratio", "front_norm_ratio")
    )
    cases = (loo > _CONFLICT) & (norm > _CONFLICT)
    return by_cases(cases), (
        f"On {tally(results, cases)}. From one end of the median front to the other, the LOO error falls "
        f"{loo.min():.1f} to {loo.max():.1f} times while the norm grows {norm.min():.1f} to {norm.max():.1f} times."
    )


def _beats_rivals(results: PaperResults, value: str) -> tuple[str, str]:
    rivals = results.published["claims"]["rivals"]
    means = pd.concat(means_of(_values(results, [FLOO, *rivals], value, split)) for split in ("fixed", "resampled"))
    wins = means[rivals].gt(means[FLOO], axis=0)
    counts = ", ".join(f"{results.name(rival)} in {wins[rival].sum()}" for rival in rivals)
    evidence = (
        f"Of {len(wins)} cases (data set and table) it is below {counts}, and below all in {wins.all(axis=1).sum()}."
    )
    return by_cases(wins.to_numpy().ravel()), evidence


def _best_on(results: PaperResults) -> tuple[str, str]:
    dataset, rivals = results.published["claims"]["best_on"], results.published["claims"]["rivals"]
    means = paired_values(results, [dataset], "resampled", [FLOO, *rivals])[dataset].mean()
    evidence = ", ".join(
        f"{results.name(method)} {number(error).text}" for method, error in means.sort_values().items()
    )
    return by_cases(means[rivals] > means[FLOO]), f"Test RMSE: {evidence}. The widths are ours; the paper gives none."


def _fewer_nodes(results: PaperResults) -> tuple[str, str]:
    nodes = means_of(_values(results, [GROWN, LOO_SIZED], "n_hidden"))
    cases = nodes[GROWN] < nodes[LOO_SIZED]
    pairs = ", ".join(f"{results.title(d)} {n[GROWN]:.1f} against {n[LOO_SIZED]:.1f}" for d, n in nodes.iterrows())
    return by_cases(cases), f"Fewer than an ELM sized by LOO on {cases.sum()} of {len(cases)} data sets: {pairs}."


def _swarm_optimises(results: PaperResults) -> tuple[str, str]:
    paired, progress = _values(results, [FLOO, RANDOM], "rmse_test"), results.detail("search_progress")
    if progress is None:
        raise Undecidable("The study has no record of the searches' progress.")
    keys = ["dataset", "split", "method", "architecture", "run"]
    ends = results.ok.merge(results.with_run_numbers(progress).groupby(keys, as_index=False)["rmse_loo"].min(), on=keys)
    ends = ends[ends["split"] == results.resampled]
    means = pd.DataFrame(
        {
            dataset: ends[(ends["dataset"] == dataset) & ends["run"].isin(table.index)]
            .groupby("method")["rmse_loo"]
            .mean()
            for dataset, table in paired.items()
        }
    ).T
    gains = 1 - means[FLOO] / means[RANDOM]
    return by_cases(gains > 0), f"Lower on {tally(results, gains > 0)}, by {gains.min():.0%} to {gains.max():.0%}."


def claims(published: dict[str, Any]) -> list[Claim]:
    stated = published["claims"]
    duels = f"A case is a rival on a data set in one of the two tables, true if ELM-FLOO's mean is lower. {BY_CASES}"
    lower = f"A case is a data set on resampled splits, true if the swarm's mean is the lower. {BY_CASES}"
    return [
        verdicts.ERRORS_REPRODUCE,
        Claim(
            "The LOO error and the weight norm conflict",
            f"A case is a data set, true if its median front spans over {_CONFLICT - 1:.0%} in both. {BY_CASES}",
            _objectives_conflict,
        ),
        Claim(
            "ELM-FLOO has a lower training error than LM, ELM and E-ELM",
            duels,
            partial(_beats_rivals, value="rmse_train"),
        ),
        Claim(
            "ELM-FLOO has a lower test error than LM, ELM and E-ELM", duels, partial(_beats_rivals, value="rmse_test")
        ),
        Claim(
            f"ELM-FLOO is the best on {stated['best_on'].title()}",
            f"A case is a rival, on resampled splits. {BY_CASES}",
            _best_on,
        ),
        Claim(
            "ELM-FLOO needs fewer hidden nodes",
            "The tables' widths are inputs, so a case is a data set, true if ELM-FLOO grown through widths picks fewer "
            f"nodes than an ELM sized by its LOO error. {BY_CASES}",
            _fewer_nodes,
        ),
        Claim("The swarm reaches a lower LOO error than random search", lower, _swarm_optimises, is_the_papers=False),
        Claim(
            "The swarm has a lower test error than random search",
            lower,
            lambda results: verdicts.judge_duel(results, stated["datasets"], FLOO, RANDOM),
            is_the_papers=False,
        ),
    ]
