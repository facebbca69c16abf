"""State the claims of the multi-objective paper, and judge each by its rule."""

from functools import partial
from typing import Any

import pandas as pd

from elmlab.analysis.report_table import number
from elmlab.analysis.results import ENTRY_KEYS
from elmlab.papers import verdicts
from elmlab.papers.multiobjective.tables import FLOO, GROWN, LOO_SIZED, RANDOM, TABLE_NUMBERS
from elmlab.papers.published import PaperResults
from elmlab.papers.verdicts import BY_CASES, Claim, Undecidable, by_cases, means_of, paired_values, tally

_CONFLICT = 1.05  # an objective's ratio between the ends of a front. A shorter front shows no conflict.


def _values(results: PaperResults, methods: list[str], value: str, split: str = "resampled") -> dict[str, pd.DataFrame]:
    """Return a column of runs.csv as runs x methods, on each data set that the claims are about."""
    return paired_values(results, results.published["claims"]["datasets"], split, methods, value)


def _floo_medians(results: PaperResults, value: str) -> pd.Series:
    return pd.Series({dataset: table[FLOO].median() for dataset, table in _values(results, [FLOO], value).items()})


def _objectives_conflict(results: PaperResults) -> tuple[str, str]:
    loo = _floo_medians(results, "front_loo_ratio")
    norm = _floo_medians(results, "front_norm_ratio")
    cases = (loo > _CONFLICT) & (norm > _CONFLICT)
    evidence = (
        f"On {tally(results, cases)}. From one end of the median front to the other, the LOO error falls "
        f"{loo.min():.1f} to {loo.max():.1f} times while the norm grows {norm.min():.1f} to {norm.max():.1f} times."
    )
    return by_cases(cases), evidence


def _contradictions(results: PaperResults, split: str, value: str) -> list[str]:
    """Return a clause for each rival that the paper's own table has below ELM-FLOO anywhere."""
    table = results.published["tables"][split]
    rivals = [method for method in results.published["methods"] if method != FLOO]
    clauses = []
    for rival in rivals:
        n_lower = sum(methods[rival][value] < methods[FLOO][value] for methods in table.values())
        if n_lower:
            clauses.append(f"{results.name(rival)} is lower on {n_lower} of its {len(table)} data sets")
    return clauses


def _beats_rivals(results: PaperResults, value: str, splits: tuple[str, ...]) -> tuple[str, str]:
    rivals = results.published["claims"]["rivals"]
    cases = []
    sentences = []
    for split in splits:
        means = means_of(_values(results, [FLOO, *rivals], value, split))
        wins = means[rivals].gt(means[FLOO], axis=0)
        counts = ", ".join(f"{results.name(rival)} on {wins[rival].sum()}" for rival in rivals)
        sentences.append(f"In our Table {TABLE_NUMBERS[split]}, of {len(wins)} data sets, it is below {counts}.")
        cases += wins.to_numpy().ravel().tolist()

    for split in splits:
        clauses = _contradictions(results, split, value)
        if clauses:
            opening = f"The paper's own Table {TABLE_NUMBERS[split]} contradicts the claim"
            sentences.append(f"{opening}: {', and '.join(clauses)}.")
    return by_cases(cases), f"True in {sum(cases)} of {len(cases)} cases. {' '.join(sentences)}"


def _best_on(results: PaperResults) -> tuple[str, str]:
    dataset = results.published["claims"]["best_on"]
    rivals = results.published["claims"]["rivals"]
    means = paired_values(results, [dataset], "resampled", [FLOO, *rivals])[dataset].mean()
    errors = [f"{results.name(method)} {number(error).text}" for method, error in means.sort_values().items()]
    evidence = f"Test RMSE: {', '.join(errors)}. The widths are ours; the paper gives none."
    return by_cases(means[rivals] > means[FLOO]), evidence


def _fewer_nodes(results: PaperResults) -> tuple[str, str]:
    elm_nodes = means_of(_values(results, [LOO_SIZED], "n_hidden"))[LOO_SIZED]
    cases = []
    sentences = []
    for pick, title in (("knee", "The knee"), ("lowest_loo", "The lowest-LOO pick")):
        nodes = means_of(_values(results, [GROWN], f"n_hidden_{pick}"))[GROWN]
        if nodes.isna().any():
            raise Undecidable(f"The study has no record of what {GROWN} picked.")
        has_fewer = nodes < elm_nodes
        cases += has_fewer.tolist()
        sentences.append(f"{title} has fewer nodes than an ELM sized by LOO on {tally(results, has_fewer)}.")

    untested = "Against LM and E-ELM it cannot be tested: the paper fixes their widths, and gives no rule for them."
    return by_cases(cases), " ".join([*sentences, untested])


def _swarm_optimises(results: PaperResults) -> tuple[str, str]:
    paired = _values(results, [FLOO, RANDOM], "rmse_test")
    progress = results.detail("search_progress")
    if progress is None:
        raise Undecidable("The study has no record of the searches' progress.")

    keys = [*ENTRY_KEYS, "run"]
    lowest = results.with_run_numbers(progress).groupby(keys, as_index=False)["rmse_loo"].min()
    runs = results.ok[results.ok["split"] == results.resampled].merge(lowest, on=keys)
    by_dataset = {}
    for dataset, table in paired.items():
        rows = runs[(runs["dataset"] == dataset) & runs["run"].isin(table.index)]
        by_dataset[dataset] = rows.groupby("method")["rmse_loo"].mean()

    means = pd.DataFrame(by_dataset).T
    gains = 1 - means[FLOO] / means[RANDOM]
    return by_cases(gains > 0), f"Lower on {tally(results, gains > 0)}, by {gains.min():.0%} to {gains.max():.0%}."


def claims(published: dict[str, Any]) -> list[Claim]:
    """Return the claims in the order of the report."""
    stated = published["claims"]
    duels = f"A case is a rival on a data set in one table, true if ELM-FLOO's mean is the lower. {BY_CASES}"
    lower = f"A case is a data set on resampled splits, true if the swarm's mean is the lower. {BY_CASES}"
    return [
        verdicts.ERRORS_REPRODUCE,
        Claim(
            "The LOO error and the weight norm conflict",
            f"A case is a data set, true if its median front spans over {_CONFLICT - 1:.0%} in both. {BY_CASES}",
            _objectives_conflict,
        ),
        Claim(
            "ELM-FLOO has a lower training error than LM, ELM and E-ELM, on one fixed split",
            f"The paper claims it for its Table 1 only. {duels}",
            partial(_beats_rivals, value="rmse_train", splits=("fixed",)),
        ),
        Claim(
            "ELM-FLOO has a lower test error than LM, ELM and E-ELM",
            duels,
            partial(_beats_rivals, value="rmse_test", splits=("fixed", "resampled")),
        ),
        Claim(
            f"ELM-FLOO is the best on {stated['best_on'].title()}",
            f"A case is a rival, on resampled splits. {BY_CASES}",
            _best_on,
        ),
        Claim(
            "ELM-FLOO needs fewer hidden nodes than LM, ELM and E-ELM",
            "The tables' widths are inputs, and test nothing. So ELM-FLOO is grown through widths. A case is a pick "
            "from its front on a data set, true if it has fewer nodes than an ELM sized by its LOO error. The knee is "
            "the point of the front nearest to the best of both objectives, with each scaled to the front's range. "
            f"{BY_CASES}",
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
