"""Rough costs of a job, from the data's shape and the method alone.

They size blocks of repetitions and requests to a cluster, and never touch a result. The constants are
seconds on one AVX-512 core.
"""

from typing import Any, NamedTuple

from elmlab.pipeline.job import AUTO, COMMITTEE, ELM, EVOLUTIONARY, LEVENBERG_MARQUARDT, PARETO, Job

# Long enough to outweigh two seconds of start-up, short enough to spread a study over 16 cores.
_BLOCK_SECONDS = 20
LONGEST_BLOCK = 50
_BLOCK_SIZES = (LONGEST_BLOCK, 25, 10, 5, 2, 1)


class Shape(NamedTuple):
    rows: int
    inputs: int


def _widths(job: Job) -> list[int]:
    width: Any = job.n_hidden or job.arguments.get("n_hidden") or job.arguments.get("widest") or 30
    return [250] if width == "auto" else width if isinstance(width, list) else [width]


def repetition_seconds(job: Job, shape: Shape) -> float:
    rows, arguments = shape.rows * 2 / 3, job.arguments
    solve = sum(rows * w * (1.7e-11 * (w + 2 * shape.inputs) + 2e-9) + 1e-10 * w**3 / 3 for w in _widths(job))
    if job.kind in ("combine", "sweep_l1_ratios"):
        return 0.05
    if job.kind == "sweep_widths":
        return 2.5 * solve + 2e-3
    if job.estimator in (ELM, COMMITTEE):
        fit = (4 if arguments.get("ridge", "loo") == "loo" else 1) * solve + 5e-4
        return fit * arguments.get("n_members", 1)
    if job.estimator == AUTO:
        nodes = min(rows, 700 * arguments.get("effort", 1) ** 0.5)
        return (0.03 + 4e-10 * (rows + 4 * nodes) * nodes * (nodes + 5 * shape.inputs)) * (5 if rows < 500 else 1)
    genes = sum(_widths(job)) * (shape.inputs + 2)
    evaluation = 1.5 * solve + 1.5e-8 * genes + 1e-5 * len(_widths(job))
    if job.estimator == PARETO:
        return evaluation * arguments.get("max_evaluations", 3000)
    if job.estimator == EVOLUTIONARY:
        return evaluation * arguments.get("population_size", 200) * (1 + arguments.get("n_generations", 20))
    if job.estimator == LEVENBERG_MARQUARDT:
        return 30 * rows * genes * (3e-11 * min(rows, genes) + 5e-9)
    return 0.2 + 5e-5 * rows * shape.inputs


def block_size(job: Job, shape: Shape) -> int:
    """It divides 50, and does not depend on the number of repetitions."""
    return next((n for n in _BLOCK_SIZES if n * repetition_seconds(job, shape) <= _BLOCK_SECONDS), 1)


def memory_mb(job: Job, shape: Shape) -> int:
    """The interpreter and its libraries, copies of the table, and what the method holds; with room to spare."""
    width, values = max(_widths(job)), 8.0 * shape.rows * shape.inputs
    if job.kind in ("combine", "sweep_l1_ratios"):
        return 400 + job.save_predictions * shape.rows * len(job.repetitions) // 5000
    if job.estimator == LEVENBERG_MARQUARDT:
        values += 4 * shape.rows * width * (shape.inputs + 2)
    elif job.estimator in ("", ELM, COMMITTEE, PARETO, EVOLUTIONARY):
        values += 12 * width**2 + min(shape.rows * width * 3, 2e7) + 60 * shape.rows
    else:
        values += 3000 * shape.rows  # A forest of 200 full trees is the largest that we ship.
    return 800 + int(8 * values / 2**20)
