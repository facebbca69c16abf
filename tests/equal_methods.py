"""Simulate methods that are equally good by symmetry, and count how often a test calls them different.

`python tests/equal_methods.py` prints the table of docs/results.md. The tests run fewer trials of the same cases.
"""

from functools import partial
from itertools import product

import numpy as np
import pandas as pd
from scipy import signal

from elmlab.evaluation import statistics
from elmlab.evaluation.forecast_statistics import corrected_forecast_p
from elmlab.evaluation.ranking import Ranking
from elmlab.evaluation.statistics import LEVEL, Correction

N_ROWS = 120
TRIALS_A_DESIGN = 100  # Trials that share their splits are computed at once.
NEIGHBOURS = 16  # One of so many nearest rows is nearly always a training row.
BURN_IN = 40  # steps, after which an autoregression has forgotten its start


def autoregression(rng, shape, r):
    steps = rng.normal(size=(BURN_IN + shape[0], *shape[1:]))
    return signal.lfilter([np.sqrt(1 - r**2)], [1, -r], steps, axis=0)[BURN_IN:]


# Splits. Each function gives the masks of the training and the test rows (runs x rows), and the correction.


def resampled(rng, repetitions, n_groups=N_ROWS):
    test = np.array([rng.permutation(n_groups) < n_groups // 3 for _ in range(repetitions)])
    test = test.repeat(N_ROWS // n_groups, axis=1)
    correction = Correction(1 / 2, n_groups - 1)
    return ~test, test, correction if n_groups == N_ROWS else statistics.counting_rows_once(correction, repetitions)


def kfold(rng, repetitions, folds, n_groups=N_ROWS):
    test = np.concatenate([rng.permutation(n_groups) % folds == np.c_[:folds] for _ in range(repetitions)])
    test = test.repeat(N_ROWS // n_groups, axis=1)
    return ~test, test, statistics.counting_rows_once(Correction(1 / (folds - 1), n_groups - 1), len(test))


def latest_rows(rng, repetitions):
    test = np.arange(N_ROWS) >= np.round(N_ROWS * rng.uniform(0.6, 0.75, (repetitions, 1)))
    return ~test, test, statistics.nested_correction(test.sum(axis=1))


def rolling(rng, folds):
    stretches = np.arange(N_ROWS) * (folds + 1) // N_ROWS
    train = stretches <= np.c_[:folds]
    test = stretches == np.c_[:folds] + 1
    return train, test, Correction(np.mean(test.sum(axis=1) / train.sum(axis=1)))


# Learners. Each gets one input and the target (rows x trials), and gives the test scores (runs x trials).


def line(x, y, train, test):
    slopes = (train @ (x * y)) / (train @ x**2)
    squares = test @ y**2 - 2 * slopes * (test @ (x * y)) + slopes**2 * (test @ x**2)
    return np.sqrt(squares / test.sum(axis=1, keepdims=True))


def sign_classifier(x, y, train, test):
    hits = test @ (np.sign(x) == np.sign(y)).astype(float) / test.sum(axis=1, keepdims=True)
    return np.where(train @ (x * np.sign(y)) > 0, hits, 1 - hits)


def nearest_neighbour(x, y, train, test):
    nearest = np.abs(x.T[:, :, None] - x.T[:, None]).argsort()[..., :NEIGHBOURS]
    trials = np.c_[: x.shape[1]]
    scores = []
    for is_training, is_test in zip(train, test, strict=True):
        candidates = nearest[:, is_test]
        chosen = np.take_along_axis(candidates, is_training[candidates].argmax(axis=-1)[..., None], -1)[..., 0]
        scores.append(np.sqrt(np.square(y.T[trials, chosen] - y.T[:, is_test]).mean(axis=1)))
    return np.array(scores)


def on_splits(rng, trials, splits, learner=line, slope=1.0, n_groups=N_ROWS, r=0.0):
    """Two learners get one input each, of two that tell as much. Rows are alike within a group, or with `r` in time."""
    p_values = []
    for _ in range(trials // TRIALS_A_DESIGN):
        of_groups = autoregression(rng, (n_groups, 3, TRIALS_A_DESIGN), r).repeat(N_ROWS // n_groups, axis=0)
        first, second, noise = (of_groups + 0.3 * rng.normal(size=of_groups.shape)).swapaxes(0, 1)
        y = slope * (first + second) + noise
        train, test, correction = splits(rng)
        differences = learner(first, y, train, test) - learner(second, y, train, test)
        p_values += list(statistics.corrected_p(differences, correction) if correction else np.ones(TRIALS_A_DESIGN))
    return np.mean(np.array(p_values) < LEVEL)


def against_a_reference(rng, trials, n_methods):
    """Any mark in a row of the main table counts. The scores of two runs have the correlation that the test assumes."""
    scores = rng.normal(size=(10, n_methods, trials)) + np.sqrt(1 / 2) * rng.normal(size=(n_methods, trials))
    p_values = statistics.corrected_p((scores[:, 1:] - scores[:, :1]).reshape(10, -1), Correction(1 / 2))
    return np.mean([statistics.holm(row).min() < LEVEL for row in p_values.reshape(-1, trials).T])


# Forecasts


def overlapping(steps, horizon):
    """Return the errors of a random walk with these steps, which are `horizon` more than the errors."""
    walk = steps.cumsum(axis=0)
    return walk[horizon:] - walk[:-horizon]


def loss_differences(rng, trials, n_times, horizon, errors):
    shape = (n_times + horizon, 2, trials)
    if errors == "opposite biases":  # The difference of the squared errors is then the error itself.
        return overlapping(rng.normal(size=shape), horizon)[:, 0]
    if errors == "panel":
        steps = rng.normal(size=(*shape, 1)) + rng.normal(size=(*shape, 3))
        losses = np.square(overlapping(steps * [1, 2, 5], horizon)).sum(axis=-1)
    elif errors == "heavy tails":
        losses = np.square(overlapping(rng.standard_t(3, shape), horizon))
    else:
        r = {"overlapping": 0.0, "autocorrelated": 0.9}[errors]
        losses = np.square(overlapping(autoregression(rng, shape, r), horizon))
    return losses[:, 0] - losses[:, 1]


def called_different(differences, horizon, overlap=0.0, shifts=None):
    shifts = np.zeros((1, differences.shape[1])) if shifts is None else shifts
    return np.mean(corrected_forecast_p(differences, horizon, overlap, shifts) < LEVEL)


def on_errors(rng, trials, n_times, horizon, errors):
    """The last third of the rows is tested on."""
    return called_different(loss_differences(rng, trials, n_times, horizon, errors), horizon, overlap=1 / 2)


def on_fitted_forecasts(rng, trials, n_times, horizon, folds, slope):
    """Two lines are fitted, once or before each fold, to one of two inputs that tell as much."""
    n_train = 2 * n_times if folds == 1 else n_times // folds
    n_rows = n_train + n_times
    inputs = overlapping(rng.normal(size=(n_rows + horizon, 3, trials)), horizon)
    x = inputs[:, :2]
    y = slope * x.sum(axis=1, keepdims=True) + inputs[:, 2:]
    losses = []
    shares = []
    for tested in np.array_split(np.arange(n_train, n_rows), folds):
        known = slice(tested[0] - horizon + 1)
        slopes = (x[known] * y[known]).sum(axis=0) / np.square(x[known]).sum(axis=0)
        losses.append(np.square(y[tested] - slopes * x[tested]))
        shares.append(len(tested) / known.stop)
    losses = np.concatenate(losses)
    return called_different(losses[:, 0] - losses[:, 1], horizon, np.mean(shares))


def on_seeds(rng, trials, repetitions, luck):
    """One method with two seeds. Each fit misses the slope by a random amount."""
    x, noise = rng.normal(size=(2, 200, 1, trials))
    misses = luck * rng.normal(size=(2, 1, repetitions, trials))
    first, second = np.square(noise + misses * x)
    means = (first - second).mean(axis=0)
    return called_different((first - second)[:, 0], 1, 1 / 2, means - means[0])


# Across data sets


def across_datasets(rng, trials, test, n_datasets, n_methods, has_ties=False, n_horizons=1):
    """Any pair that differs counts. The horizons of a series have nearly the same scores."""
    origins = np.arange(n_datasets).repeat(n_horizons)
    n_different = 0
    for _ in range(trials // 4):  # These are not computed at once.
        means = rng.normal(10, 1, (n_datasets, n_methods))[origins]
        means += 0.3 * rng.normal(size=means.shape)
        ranking = Ranking(pd.DataFrame(means.round() if has_ties else means), origins)
        if test == "Friedman":
            n_different += ranking.friedman_p < LEVEL
        elif test == "Nemenyi":
            n_different += np.ptp(ranking.ranks) >= (ranking.nemenyi_cd or np.inf)
        else:
            n_different += min(ranking.pair_p.values(), default=1) < LEVEL
    return n_different / (trials // 4)


def _on_splits(designs, learners=(line, sign_classifier), **rows):
    settings = product(designs, learners, [0.0, 1.0])
    return [partial(on_splits, splits=splits, learner=fit, slope=slope, **rows) for splits, fit, slope in settings]


def _on_errors(*kinds):
    sizes = [(10, 1), (30, 1), (500, 1), (20, 4), (100, 4), (25, 12), (40, 12), (150, 12), (100, 24), (500, 24)]
    return [partial(on_errors, n_times=n, horizon=h, errors=errors) for (n, h), errors in product(sizes, kinds)]


def _across(test, sizes, **more):
    return [partial(across_datasets, test=test, n_datasets=n, n_methods=k, **more) for n, k in sizes]


_RESAMPLED = [partial(resampled, repetitions=n) for n in (2, 3, 10, 50)]
_KFOLD = [partial(kfold, repetitions=n, folds=folds) for n, folds in [(1, 2), (1, 10), (5, 2), (10, 10)]]
_GROUPED = [partial(resampled, repetitions=50, n_groups=6), partial(kfold, repetitions=10, folds=3, n_groups=6)]
_LATEST = [partial(latest_rows, repetitions=n) for n in (2, 10, 50)]
_ROLLING = [partial(rolling, folds=n) for n in (3, 10)]

CASES = {
    "Corrected t, 2 to 50 resampled splits": _on_splits(_RESAMPLED),
    "Corrected t, 2 or 10 folds, 1 to 10 repetitions": _on_splits(_KFOLD),
    "Corrected t, nearest neighbour, 50 resampled splits": _on_splits(_RESAMPLED[-1:], [nearest_neighbour]),
    "Corrected t, nearest neighbour, 10 x 10 folds": _on_splits(_KFOLD[-1:], [nearest_neighbour]),
    "Corrected t, 6 groups": _on_splits(_GROUPED, n_groups=6),
    "Corrected t, resampled with `order_by`": _on_splits(_LATEST) + _on_splits(_LATEST, r=0.7),
    "Corrected t, folds with `order_by`": _on_splits(_ROLLING) + _on_splits(_ROLLING, r=0.7),
    "Any mark in a row of 3 to 20 methods, with Holm's adjustment": [
        partial(against_a_reference, n_methods=n) for n in (3, 20)
    ],
    "Forecasts, overlapping errors": _on_errors("overlapping", "opposite biases"),
    "Forecasts, errors with an autocorrelation of 0.9": _on_errors("autocorrelated"),
    "Forecasts, heavy tails or three correlated series": _on_errors("heavy tails", "panel"),
    "Forecasts of fitted lines, 1 or 5 folds": [
        partial(on_fitted_forecasts, n_times=200, horizon=horizon, folds=folds, slope=slope)
        for horizon, folds, slope in product([1, 6], [1, 5], [0.0, 1.0])
    ],
    "Forecasts of one method with two seeds, 2 to 10 repetitions": [
        partial(on_seeds, repetitions=n, luck=luck) for n, luck in product([2, 3, 10], [0.1, 0.5])
    ],
    "Wilcoxon-Holm, any pair, 6 to 30 data sets": _across("Wilcoxon", [(6, 2), (30, 4)])
    + _across("Wilcoxon", [(14, 2)], has_ties=True),
    "Wilcoxon-Holm, 12 horizons of 1 or 8 series": _across("Wilcoxon", [(1, 3), (8, 3)], n_horizons=12),
    "Friedman, 5 to 12 data sets": _across("Friedman", [(5, 3), (12, 7)])
    + _across("Friedman", [(6, 3)], has_ties=True),
    "Nemenyi, any pair, 3 to 7 data sets": _across("Nemenyi", [(3, 3), (7, 3), (5, 8)]),
}


def rates(cases, trials):
    return np.array([case(np.random.default_rng(seed), trials) for seed, case in enumerate(cases)])


if __name__ == "__main__":
    print("| Test and situation | Cases | Mean | Highest |\n|---|--:|--:|--:|")
    for title, cases in CASES.items():
        measured = rates(cases, trials=4000)
        print(f"| {title} | {len(cases)} | {measured.mean():.1%} | {measured.max():.1%} |", flush=True)
