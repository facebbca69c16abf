"""The cheap second stage: combiners on cached members. Needs NumPy alone."""

import time
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from elmlab.common.archive import read_archive
from elmlab.core.combiners import combine
from elmlab.core.elastic_net import path_from_factor
from elmlab.core.member_factor import MemberFactor
from elmlab.pipeline.job import COMMITTEE, Job
from elmlab.pipeline.output import Result, Row


class _Members(NamedTuple):
    row: Row
    arrays: dict[str, np.ndarray]

    def factor(self, part: str) -> MemberFactor:
        return MemberFactor(self.arrays[part], self.row[f"n_{part}"])


def _read_members(paths: list[str]) -> Iterator[_Members]:
    for path in paths:
        header, arrays = read_archive(path, "result")
        for row in header["rows"]:
            prefix = f"{row['repetition']}/"
            yield _Members(row, {k.removeprefix(prefix): v for k, v in arrays.items() if k.startswith(prefix)})


def run(job: Job, member_files: list[str]) -> Result:
    """A committee's rows; or, for a plain ELM, those of the first member."""
    result = Result(job)
    for members in _read_members(member_files):
        cached = members.row
        with result.attempt(cached["repetition"]) as row:
            if cached["status"] != "ok":
                row["status"] = cached["status"]
                continue
            train = members.factor("train")
            if job.estimator == COMMITTEE:
                started = time.process_time()
                weights, intercept = combine(train, **job.arguments)
                row["fit_seconds"] = cached["fit_seconds"] + time.process_time() - started
                row |= {"members": train.n_members, "members_kept": int(np.count_nonzero(weights))}
            else:
                weights, intercept = np.eye(train.n_members)[0], 0.0
                row["fit_seconds"] = cached["fit_seconds"] / train.n_members
            row |= {name: cached[name] for name in ("n_hidden", "n_train", "n_test", "rmse_of_mean")}
            row["predict_seconds"] = cached["predict_seconds"] * np.count_nonzero(weights) / train.n_members
            for part in ("train", "test"):
                error = members.factor(part).rmse(weights, intercept)
                row[f"rmse_{part}"] = error * cached["error_unit"]
                row[f"rmse_{part}_per_range"] = error * cached["range_unit"]
            if job.save_predictions:
                scaled = members.arrays["y"], members.arrays["members"] @ weights + intercept
                target, prediction = cached["target_offset"] + cached["target_unit"] * np.array(scaled)
                rows = members.arrays["rows"]
                result.add_table(
                    "predictions", repetition=row["repetition"], row=rows, target=target, prediction=prediction
                )
            if row["repetition"] == 0 and job.arguments.get("combiner") == "elastic_net":
                _add_path(result, train)
    return result


def _add_path(result: Result, train: MemberFactor) -> None:
    path = path_from_factor(train, result.job.arguments["l1_ratio"], result.job.arguments["early_stop"])
    for member, weights in enumerate(path.coefs.T):
        result.add_table("elastic_net_path", penalty=path.lambdas, bic=path.bic, member=member, weight=weights)


def run_l1_ratios(job: Job, member_files: list[str]) -> Result:
    """The elastic net at several mixes, on the same members; at the method's own, with glmnet's early stop too."""
    result = Result(job)
    settings = [(l1_ratio, False) for l1_ratio in job.arguments["l1_ratios"]] + [(job.arguments["l1_ratio"], True)]
    for members in _read_members(member_files):
        if members.row["status"] != "ok":
            continue
        for l1_ratio, early_stop in settings:
            weights, intercept = combine(members.factor("train"), "elastic_net", l1_ratio, early_stop)
            result.add_table(
                "l1_ratio_sweep",
                repetition=members.row["repetition"],
                l1_ratio=float(l1_ratio),
                early_stop=early_stop,
                rmse_test=members.factor("test").rmse(weights, intercept) * members.row["error_unit"],
                members_dropped=np.count_nonzero(weights == 0),
            )
    return result
