"""Define the `elmlab` command. It imports no numerical library until a subcommand needs one."""

import dataclasses
import io
import os
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from elmlab.cli import shared_options
from elmlab.cli.shared_options import PATH, SHARE, ListCommand
from elmlab.common.errors import InputError
from elmlab.common.start_up import collect_seldom, start_no_blas_threads

if TYPE_CHECKING:
    from elmlab.data.sources import Source

DEFAULT_METHODS = ("auto_elm", "elm", "regularized_committee", "ridge", "svr", "extra_trees", "gradient_boosting")
_REPETITIONS = 10  # of `compare`: enough for its tests, and soon done
_INTERRUPTED = 130  # the exit status that a shell gives after Ctrl-C


def _settings(options: dict[str, Any]) -> dict[str, Any]:
    """Return the options that were given, as a data set's keys in the config."""
    if options.pop("no_header"):
        options["header_line"] = 0
    if options.get("differences"):
        options["differences"] = {"true": True, "false": False, "auto": None}[options["differences"]]
    for key in ("target", "group"):
        if len(options.get(key, ())) == 1:
            options[key] = options[key][0]

    settings = {}
    for key, value in options.items():
        if value not in (None, ()):
            settings[key] = list(value) if isinstance(value, tuple) else value
    return settings


def _study_settings(options: dict[str, Any]) -> dict[str, Any]:
    """Take the study's options out of `options`, and return those that were given as a study's keys in the config."""
    ways_to_split = {
        "--folds": options["folds"],
        "--fold-column": options["fold_column"],
        "--test-size": options["test_size"],
        "--test": options["test_path"],
    }
    given = [flag for flag, value in ways_to_split.items() if value]
    if len(given) > 1:
        raise click.UsageError(f"{' and '.join(given)} are different ways to split the rows; choose one.")
    if options["test_sheet"] and not options["test_path"]:
        raise click.UsageError("--test-sheet needs --test, which may name the same workbook.")

    if options["folds"]:
        options["split"] = "kfold"
    elif options["test_path"] or options["fold_column"]:
        options["split"] = "given"
    if options["repetitions"] is None:
        options["repetitions"] = 1 if options["folds"] or options["fold_column"] else _REPETITIONS
    options["metrics"] = list(dict.fromkeys(options["metrics"])) or None

    keys = ("repetitions", "save_predictions", "timeout", "split", "folds", "test_size", "gap", "metrics", "reference")
    settings = {key: options.pop(key, None) for key in keys}
    return {key: value for key, value in settings.items() if value is not None}


def _source(file: Path, options: dict[str, Any]) -> "Source":
    from elmlab.data.sources import Source

    return Source(path=str(file), **_settings(options))


@click.group(context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110})
@click.version_option(package_name="elmlab")
def elmlab() -> None:
    """Extreme learning machines: compare regressors or classifiers on a table, keep a model, or rebuild two papers."""


@elmlab.command(context_settings={"ignore_unknown_options": True})
@click.argument("arguments", nargs=-1, type=click.UNPROCESSED)
@click.option("--show-log", is_flag=True, help="Show Snakemake's own output, in place of the progress bar.")
def run(arguments: tuple[str, ...], show_log: bool) -> None:
    """Run the workflow in the current folder, with Snakemake's ARGUMENTS."""
    start_no_blas_threads()
    from elmlab.cli.running import run

    run(list(arguments), show_log)


@elmlab.command(cls=ListCommand)
@shared_options.file
@shared_options.target(required=False)
@shared_options.columns
@shared_options.splitting
@shared_options.reading
@click.option("--json", "as_json", is_flag=True, help="Print JSON.")
def inspect(file: Path, as_json: bool, **options: Any) -> None:
    """Show how a table is read, given its --target; or what a model is, what it needs and how good it was."""
    from elmlab.common.container import looks_like_a_model

    if looks_like_a_model(file):
        from elmlab.cli.model_inspection import inspect_model

        inspect_model(file, as_json)
    elif not options["target"] and file.exists():
        from elmlab.cli.inspection import ask_for_a_target

        raise click.UsageError(ask_for_a_target(_source(file, options)))
    else:
        from elmlab.cli.inspection import inspect

        inspect(_source(file, options), as_json)


@elmlab.command(cls=ListCommand)
@shared_options.file
@shared_options.target(required=True)
@shared_options.columns
@shared_options.splitting
@click.option(
    "--methods",
    multiple=True,
    metavar="NAME ...",
    help=f"Methods of the config, or import paths.  [default: {' '.join(DEFAULT_METHODS)}; for classes, without svr]",
)
@click.option("--reference", metavar="NAME", help="The method to mark the others against.  [default: the first]")
@click.option(
    "--metrics",
    multiple=True,
    metavar="NAME ...",
    help="rmse, mae, r2, mape, mase, pinball_Q (such as pinball_0.9), poisson_deviance; accuracy, balanced_accuracy, "
    "g_mean, error_rate, f1_macro, log_loss, roc_auc; or import paths. The first ranks the methods.",
)
@click.option("--repetitions", type=click.IntRange(1), metavar="N", help="[default: 10, or 1 with folds]")
@click.option("--folds", type=click.IntRange(2), metavar="K", help="Cross-validate. A repetition is a pass over all.")
@click.option("--fold-column", metavar="COLUMN", help="Cross-validate on the folds that this column names.")
@click.option("--test-size", type=SHARE, metavar="SHARE", help="The share of the rows to test on.  [default: a third]")
@click.option(
    "--test", "test_path", type=click.Path(), metavar="FILE", help="Train on all rows, and test on this file."
)
@click.option("--gap", type=click.IntRange(1), metavar="N", help="Leave out N times before the test rows.")
@click.option("--test-sheet", help="Its sheet.  [default: as --sheet]")
@click.option(
    "--timeout",
    type=click.FloatRange(0, min_open=True),
    metavar="SECONDS",
    help="Count a fit that takes longer as failed.",
)
@click.option("--save-predictions", is_flag=True, help="Keep the test predictions, with their row numbers.")
@click.option("--out", type=PATH, metavar="DIR", help="Where to build.  [default: NAME_comparison]")
@shared_options.cores
@shared_options.reading
def compare(file: Path, methods: tuple[str, ...], out: Path | None, cores: int | None, **options: Any) -> None:
    """Compare methods on FILE, on paired splits, and write a report."""
    start_no_blas_threads()
    from elmlab.cli.comparing import compare

    labels = list(dict.fromkeys(methods or DEFAULT_METHODS))
    if not methods and options["season"]:
        labels.append("seasonal_naive")
    study = {"methods": labels} | _study_settings(options)
    compare(_source(file, options), study, out, cores, named_methods=bool(methods))


@elmlab.command(cls=ListCommand)
@shared_options.file
@shared_options.target(required=True)
@shared_options.columns
@click.option("--group", multiple=True, metavar="COLUMN", help="Fit and test for new values of it, such as patients.")
@shared_options.order_by("Fit and test for rows that are later in this column.")
@shared_options.order_is_input
@shared_options.weight
@shared_options.lags
@shared_options.objective
@click.option("--model", type=PATH, required=True, help="The file to write.")
@click.option("--method", default="auto_elm", show_default=True, metavar="NAME", help="As for compare.")
@click.option("--report", type=PATH, metavar="FILE", help="Write a web page on the model's errors and its inputs.")
@click.option("--folds", type=click.IntRange(2), metavar="K", help="Estimate the error from this many folds.")
@click.option("--no-estimate", is_flag=True, help="Only fit, which is several times as fast.")
@click.option("--seed", type=click.IntRange(0), default=0, show_default=True, metavar="N")
@shared_options.cores
@shared_options.reading
def fit(file: Path, **options: Any) -> None:
    """Fit a model to all rows of FILE and save it. Then estimate its error, and say which inputs matter."""
    from threadpoolctl import threadpool_limits

    from elmlab.cli.fitting import FitOptions, fit

    names = [field.name for field in dataclasses.fields(FitOptions)]
    fit_options = FitOptions(**{name: options.pop(name) for name in names})
    if fit_options.no_estimate and (fit_options.report or fit_options.folds):
        raise click.UsageError("--report and --folds need the estimate, so they cannot go with --no-estimate.")
    with threadpool_limits(fit_options.cores):  # for BLAS, and for scikit-learn's OpenMP
        fit(_source(file, options), fit_options)


@elmlab.command(cls=ListCommand)
@click.argument("model", type=PATH)
@shared_options.file
@click.option(
    "--interval",
    type=SHARE,
    metavar="COVERAGE",
    help="Add the columns lower and upper, such as 0.9 for 90% (auto_elm only).",
)
@click.option("--keep", multiple=True, metavar="COLUMN ...", help="Put these columns of FILE first, such as an id.")
@click.option("--out", type=PATH, metavar="FILE", help="Write a .csv, .xlsx or .parquet file.")
@shared_options.cores
@shared_options.reading
def predict(
    model: Path, file: Path, interval: float | None, keep: tuple[str, ...], out: Path | None, **options: Any
) -> None:
    """Print MODEL's prediction for each row of FILE, as CSV. For classes, each one's probability follows."""
    from elmlab.cli.predicting import PredictOptions, predict

    cores = options.pop("cores")
    predict(model, file, PredictOptions(_source(file, options).reading, interval, keep, out, cores))


@elmlab.command()
@click.argument("model", type=PATH)
@click.option("--out", type=PATH, required=True, metavar="FILE", help="The .onnx file to write.")
def export(model: Path, out: Path) -> None:
    """Write MODEL as an ONNX graph, which predicts without elmlab or Python."""
    from elmlab.cli.exporting import export

    export(model, out)


def main(arguments: list[str] | None = None) -> int:
    """Run the command, and return its exit status. An error that the user can mend is printed as one line."""
    if arguments is None:  # The process is ours.
        collect_seldom()
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # A name may not fit the terminal's encoding.

    try:
        return elmlab.main(arguments, prog_name="elmlab", standalone_mode=False) or 0
    except click.exceptions.NoArgsIsHelpError as error:
        error.show()
        return 2
    except click.ClickException as error:
        return _fail(error.format_message(), status=error.exit_code)
    except click.Abort:
        return _fail("Interrupted.", status=_INTERRUPTED)
    except InputError as error:
        return _fail(str(error))
    except OSError as error:
        if error.filename:
            return _fail(f"{os.fsdecode(error.filename)}: {error.strerror}.")
        return _fail(str(error))
    except MemoryError:
        return _fail("There is not enough memory for this table.")


def _fail(message: str, status: int = 1) -> int:
    print("Error:", *message.splitlines(), file=sys.stderr)
    return status
