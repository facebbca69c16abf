"""Carry out `elmlab predict`: write a model's prediction for each row of a file."""

import sys
import warnings
from collections.abc import Generator, Iterator, Sequence
from contextlib import closing, contextmanager
from pathlib import Path

import numpy as np

from elmlab.cli.destinations import check_output
from elmlab.cli.display import say, warn
from elmlab.common.archive import looks_like_a_model
from elmlab.common.errors import InputError, naming, rows_in_words
from elmlab.common.in_python import record_of
from elmlab.common.waiting import Bar, bars_hidden, waiting
from elmlab.core.threads import Workers, working
from elmlab.data.series.steps import format_time
from elmlab.io.reading import open_table
from elmlab.io.writing import Cells, Columns, cells_to_pass_on, check_format, write_columns, write_csv_to
from elmlab.models.forecaster import Forecaster
from elmlab.models.format.model_file import read_model
from elmlab.models.model import TableModel
from elmlab.tables.new_row_warnings import new_row_warnings
from elmlab.tables.options import ReadOptions
from elmlab.tables.table import Column, Table

_BLOCK_ROWS = 8192  # They take AutoELM from a tenth of a second to a few seconds.
_MOST_BLOCKS = 50  # A huge AutoELM builds its experts again for each block.


def _classes(model: TableModel, table: Table) -> dict[str, Cells]:
    places, probabilities = model.classify(table)
    are_numbers = model.estimator_.classes_.dtype.kind in "iuf"
    labels = model.estimator_.classes_ if are_numbers else np.array(model.class_names_, dtype=object)
    each = () if probabilities is None else zip(model.class_names_, probabilities.T, strict=True)
    return {"prediction": labels[places]} | {f"probability_{name}": own for name, own in each}


def _numbers(model: TableModel, table: Table, coverage: float | None) -> dict[str, Cells]:
    parts = {"prediction": model.predict(table).reshape(len(table), -1)}
    if coverage:
        bounds = model.predict_interval(table, coverage).reshape(len(table), -1, 2)
        parts |= {"lower": bounds[..., 0], "upper": bounds[..., 1]}
    n_targets = parts["prediction"].shape[1]
    suffixes = [f"_{target}" for target in model.schema_.targets or range(1, n_targets + 1)] if n_targets > 1 else [""]
    return {part + suffix: own[:, place] for place, suffix in enumerate(suffixes) for part, own in parts.items()}


def _forecast_cells(column: Column) -> Cells:
    if column.kind == "text":
        return np.array([*column.categories, ""], dtype=object)[column.codes]
    if column.kind == "number":
        return column.values.tolist()
    if column.zone:
        return [time.isoformat() for time in column.for_pandas()]
    return [format_time(column, row) for row in range(len(column.values))]


def _check_can_give(model: TableModel | Forecaster, path: Path, coverage: float | None) -> None:
    if isinstance(model, TableModel) and not hasattr(model, "predict"):
        raise InputError(f"{path} holds a {type(model.estimator_).__name__}, which predicts nothing.")
    if coverage and isinstance(model, TableModel) and model.class_names_:
        raise InputError(f"{path} predicts classes, which have probabilities but no intervals.")
    if coverage and not model.has_intervals:
        raise InputError(f"{path} gives no intervals; fit it with --method auto_elm.")
    if coverage and isinstance(model, TableModel) and getattr(model.estimator_, "loss", None) == "quantile":
        warn(["The intervals are for the target, and may not hold the prediction, which is a quantile."])


@contextmanager
def _blaming(path: Path) -> Iterator[None]:
    try:
        yield
    except ValueError as error:  # An estimator that was fitted in Python has checks of its own.
        raise InputError(f"{path}: {error}") from error


def _forecast(model: Forecaster, history: Table, coverage: float | None, keep: Sequence[str], path: Path) -> Table:
    with _blaming(path), waiting("Forecasting"):
        if keep:
            raise InputError("its rows are history, and the output has other rows, so --keep does not apply.")
        return model.forecast(history, coverage)


def _in_blocks(
    model: TableModel, table: Table, coverage: float | None, workers: Workers, path: Path
) -> Iterator[Columns]:
    """Yield the predictions for one block of rows after another."""

    def predict_block(start: int) -> Columns:
        rows = table.take(slice(start, start + step))
        with _blaming(path):
            return _classes(model, rows) if model.class_names_ else _numbers(model, rows, coverage)

    # An estimator that takes the user's own table gives its own warnings, which should count all the rows.
    step = max(_BLOCK_ROWS, len(table) // _MOST_BLOCKS) if model.preparation else len(table)
    yield from workers.each(predict_block, range(0, len(table), step))


def _write(kept: Columns, blocks: Iterator[Columns], n_rows: int, out: Path | None) -> None:
    if out:
        check_format(out, n_rows)

    def counted(bar: Bar) -> Generator[Columns, None, None]:
        for block in blocks:
            if taken := min(kept.keys() & block.keys(), default=None):
                raise InputError(
                    f"The column {taken!r} cannot be kept, since the output has one of that name; rename it."
                )
            if not out and sys.stdout.isatty():
                with bars_hidden():  # The rows go where the bar is.
                    yield block
            else:
                yield block
            bar.update(len(next(iter(block.values()))))

    with waiting("Predicting", n_rows) as bar, closing(counted(bar)) as rows:  # Closing frees the lock after Ctrl-C.
        if out:
            write_columns(out, kept, rows)
        else:
            write_csv_to(sys.stdout, kept, rows)


def predict(
    model_path: Path,
    path: Path,
    options: ReadOptions,
    coverage: float | None,
    keep: Sequence[str],
    out: Path | None,
    cores: int | None,
) -> None:
    if looks_like_a_model(path):
        raise InputError(f"{path} is a model. Name the model first, and then the file of rows to predict.")
    if out:
        check_format(out)
        check_output(out, [model_path, path])
    with warnings.catch_warnings(record=True) as caught:
        with waiting("Reading the model"):
            model = read_model(model_path)
        _check_can_give(model, model_path, coverage)
        schema = model.schema_
        with naming(path), waiting("Reading"):
            # A history may end in a total, as the training file may. Rows to predict must each get their line.
            every_row = isinstance(model, TableModel)
            file = schema.named(open_table(path, schema.read_options(options), schema.names, every_row=every_row))
            kept = {column.name: cells_to_pass_on(column) for column in map(file.as_written, keep)}
            table = schema.table(file)
        if isinstance(model, Forecaster):
            table = _forecast(model, table, coverage, keep, path)
            warn(of_the_rows := table.warnings)
            _write({}, iter([{column.name: _forecast_cells(column) for column in table.columns}]), len(table), out)
        else:
            warn(of_the_rows := (*table.warnings, *new_row_warnings(table, schema.columns)))
            with working(cores or -1) as workers:
                _write(kept, _in_blocks(model, table, coverage, workers, path), len(table), out)
    warn(warning.message for warning in caught if record_of(warning) not in of_the_rows)
    if out:
        say(f"Wrote the predictions for {rows_in_words(len(table))} to {out}.")
