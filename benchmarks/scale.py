"""Time and memory from a hundred rows to ten million."""

import time
import tracemalloc
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
from fits import fitters
from harness import Problem, race, synthetic

from elmlab import ELMCommitteeRegressor, ELMRegressor
from elmlab.analysis.report_table import Cell, ReportTable, number
from elmlab.analysis.style import Colours, legend_above, log_axis, panels

N_INPUTS = 20
N_HIDDEN = 400
# The most rows that each solver is timed on.
_LARGEST = {"elmlab": 10**6, "hpelm": 10**6, "scikit-elm": 10**5, "pinv": 10**4}


def measure(run: Callable[[], object]) -> tuple[float, float]:
    """Seconds, and the peak of the megabytes allocated meanwhile."""
    tracemalloc.start()
    started = time.perf_counter()
    run()
    seconds = time.perf_counter() - started
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    return seconds, peak / 2**20


def memory_table() -> ReportTable:
    ELMRegressor()._warm_up()  # Or the first, small fit would pay for loading the compiled code.
    X, y = synthetic(10**6, N_INPUTS)
    X_test, y_test = synthetic(10**4, N_INPUTS, seed=1)
    cases = {
        "ELM, ridge=0": (ELMRegressor(N_HIDDEN, ridge=0), X),
        "ELM, ridge='loo'": (ELMRegressor(N_HIDDEN), X),
        "ELM, singular (one input 20 times)": (ELMRegressor(N_HIDDEN, ridge=0), np.repeat(X[:, :1], N_INPUTS, axis=1)),
        "Committee of 4, ridge=0": (ELMCommitteeRegressor(4, N_HIDDEN, ridge=0), X),
    }
    rows: list[list[Cell | str]] = []
    for name, (model, inputs) in cases.items():
        model.set_params(random_state=0)
        tenth = measure(partial(model.fit, inputs[: 10**5], y[: 10**5]))[0]
        seconds, fit_peak = measure(partial(model.fit, inputs, y))
        predict_peak = measure(partial(model.predict, inputs))[1]
        new_rows = X_test if inputs is X else np.repeat(X_test[:, :1], N_INPUTS, axis=1)
        error = np.sqrt(np.mean((model.predict(new_rows) - y_test) ** 2))
        times = [number(seconds, ".3g"), number(seconds / tenth, ".1f")]
        peaks = [number(fit_peak, ".0f"), number(predict_peak, ".0f")]
        rows.append([name, *times, *peaks, number(error, ".4f")])
    caption = "MB are allocated beyond the data. A committee's include its members' predictions, 8 MB each."
    header = ["Model", "Fit, seconds", "Over 100,000 rows", "Fit, MB", "Predict, MB", "Test RMSE"]
    return ReportTable("memory", f"A million rows x {N_INPUTS} inputs x {N_HIDDEN} nodes", caption, header, rows)


def streaming_table(batch_rows: int = 10**5, n_hidden: int = 100) -> ReportTable:
    model = ELMRegressor(n_hidden, random_state=0)
    X_test, y_test = synthetic(10**4, N_INPUTS, seed=1000)
    rows: list[list[Cell | str]] = []
    tracemalloc.start()
    started = time.perf_counter()
    for batch in range(1, 101):
        model.partial_fit(*synthetic(batch_rows, N_INPUTS, seed=batch))
        if batch in (1, 10, 100):
            seconds = time.perf_counter() - started
            _, peak = tracemalloc.get_traced_memory()
            error = np.sqrt(np.mean((model.predict(X_test) - y_test) ** 2))
            n_rows = number(model.n_samples_seen_, ",.0f")
            rows.append([n_rows, number(seconds, ".3g"), number(peak / 2**20, ".0f"), number(error, ".4f")])
    tracemalloc.stop()
    caption = (
        f"Batches of {batch_rows:,} rows x {N_INPUTS} inputs, {n_hidden} nodes. Time and memory include making them."
    )
    return ReportTable(
        "streaming", "Streaming with partial_fit", caption, ["Rows so far", "Seconds", "Peak MB", "Test RMSE"], rows
    )


def scaling_plot(path: Path) -> None:
    X, y = synthetic(10**6, N_INPUTS)
    seconds: dict[str, dict[int, float]] = {}
    for n_rows in 10 ** np.arange(2, 7):
        contenders = fitters(Problem(X[:n_rows], y[:n_rows], X[:1], y[:1]), N_HIDDEN)
        affordable = {who: fit for who, fit in contenders.items() if n_rows <= _LARGEST[who]}
        for who, spent in race(affordable, rounds=1 if n_rows > 10**4 else 3).items():
            seconds.setdefault(who, {})[n_rows] = spent
    figure, [axis] = panels([f"One fit: {N_INPUTS} inputs, {N_HIDDEN} nodes, one thread"], height=2.6)
    styles = Colours(seconds)
    handles = {}
    for who, times in seconds.items():
        [handles[who]] = axis.plot(times.keys(), times.values(), marker=styles.marker(who), color=styles[who])
    axis.set(xlabel="Rows", ylabel="Seconds")
    log_axis(axis, "x")
    log_axis(axis, "y")
    axis.set_xticks(list(seconds["elmlab"]), [f"{n:,}" for n in seconds["elmlab"]])
    legend_above(figure, handles)
    figure.savefig(path, dpi=150, metadata={"Software": None})
