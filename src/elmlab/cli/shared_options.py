"""Define the options that several commands share, and how a list of values is parsed."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import click

from elmlab.common.ranges import spelled_out

# The options that take several values in a row.
_LIST_OPTIONS = (
    "--drop",
    "--methods",
    "--metrics",
    "--categorical",
    "--numeric",
    "--keep",
    "--horizons",
    "--known-in-advance",
)
_STEPS = click.IntRange(1, 1_000_000)
SHARE = click.FloatRange(0, 1, min_open=True, max_open=True)
PATH = click.Path(path_type=Path)


class ListCommand(click.Command):
    """A command whose options can take several values in a row. It hands click `--drop a b` as `--drop a --drop b`."""

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        spread: list[str] = []
        for argument in args:
            continues_list = len(spread) > 1 and spread[-2] in _LIST_OPTIONS and not argument.startswith("-")
            if continues_list:
                spread.append(spread[-2])
            spread.append(argument)

        try:
            return super().parse_args(ctx, spread.copy())  # It empties the list.
        except click.MissingParameter as error:
            if isinstance(error.param, click.Argument) and len(spread) > len(args):
                lists = " and ".join(option for option in _LIST_OPTIONS if option in args)
                raise click.MissingParameter(f"Put it before {lists}.", ctx, error.param) from error
            raise


def _combined(*options: Callable[[Any], Any]) -> Callable[[Any], Any]:
    """Combine click's decorators into one, so that commands can share a group of options."""

    def decorate(command: Any) -> Any:
        for option in reversed(options):
            command = option(command)
        return command

    return decorate


def _horizons(context: click.Context, option: click.Parameter, written: tuple[str, ...]) -> tuple[int, ...]:
    try:
        return tuple(_STEPS(horizon, option, context) for horizon in spelled_out(written))
    except ValueError as error:
        raise click.BadParameter(str(error)) from error


def target(required: bool) -> Callable[[Any], Any]:
    help_text = "The column to predict: a name, or a position from 1. Repeat it for several."
    return click.option("--target", required=required, multiple=True, metavar="COLUMN", help=help_text)


def _only_column(context: click.Context, parameter: click.Parameter, names: tuple[str, ...]) -> str | None:
    """Refuse a second column of times. click would keep the last, and the rows would be in the wrong order."""
    if len(set(names)) > 1:
        raise click.UsageError(
            f"--order-by names one column, but got {' and '.join(map(repr, names))}. Join them into one, with times "
            "such as 2023-12 or 2023-12-31 23:00."
        )
    return names[0] if names else None


def order_by(help_text: str) -> Callable[[Any], Any]:
    return _combined(
        click.option("--order-by", multiple=True, callback=_only_column, metavar="COLUMN", help=help_text),
        click.option("--time-format", metavar="FORMAT", help="How its times are written, such as %Y%j or %d%m%Y."),
    )


file = click.argument("file", type=PATH)
columns = _combined(
    click.option(
        "--task",
        type=click.Choice(["regression", "classification"]),
        help="[default: classification if the target is text or true/false]",
    ),
    click.option("--drop", multiple=True, metavar="COLUMN ...", help="Columns that are no inputs."),
    click.option("--categorical", multiple=True, metavar="COLUMN ...", help="Read these as categories, not numbers."),
    click.option(
        "--numeric", multiple=True, metavar="COLUMN ...", help="Read these as numbers, not as text, codes or row ids."
    ),
)
order_is_input = click.option(
    "--order-is-input/--no-order-is-input",
    default=None,
    help="Whether the column of --order-by is an input too.  [default: for auto_elm alone]",
)
lags = _combined(
    click.option("--lags", type=_STEPS, metavar="N", help="Forecast from the last N values. Each --group is a series."),
    click.option(
        "--horizons",
        multiple=True,
        callback=_horizons,
        metavar="H ...",
        help="Steps to look ahead, or a range such as 1-24.  [default: 1]",
    ),
    click.option(
        "--differences",
        type=click.Choice(["auto", "true", "false"], case_sensitive=False),
        is_flag=False,
        flag_value="true",
        help="Whether to learn the change, or else the level.  [default: auto]",
    ),
    click.option("--step", metavar="ALIAS", help="Such as 15min, h, D, B, W, MS or 1.  [default: as the times show]"),
    click.option("--season", type=_STEPS, metavar="N", help="The steps in a season, such as 7 for days."),
    click.option("--known-in-advance", multiple=True, metavar="COLUMN ...", help="Such as a holiday."),
)
weight = click.option("--weight", metavar="COLUMN", help="Weigh the rows by it, in the fit and in every metric.")
objective = _combined(
    click.option(
        "--loss",
        type=click.Choice(["squared_error", "absolute_error", "quantile", "poisson"]),
        help="Predict means, medians, quantiles, or counts and rates.  [default: squared_error]",
    ),
    click.option("--quantile", type=SHARE, metavar="Q", help="For the loss quantile, such as 0.9."),
    click.option("--positive", metavar="CLASS", help="Of two classes, the one of interest.  [default: the rarer one]"),
    click.option("--threshold", type=SHARE, metavar="P", help="Predict that class from this probability on."),
)
splitting = _combined(
    click.option("--group", multiple=True, metavar="COLUMN", help="Keep rows with one value on one side of a split."),
    order_by("Test only on rows that are later in this column."),
    order_is_input,
    weight,
    lags,
)
cores = click.option("--cores", type=click.IntRange(1), metavar="N", help="[default: all]")
reading = _combined(
    click.option("--sheet", help="The workbook's sheet: a name, or a position from 1."),
    click.option("--delimiter", help="One character, tab or space."),
    click.option("--decimal", type=click.Choice([".", ","]), help="The decimal mark."),
    click.option("--date-order", type=click.Choice(["dmy", "mdy", "ymd"]), help="How to read 01/02/2024, or 24/01/02."),
    click.option("--earliest-year", type=click.IntRange(1000, 9899), metavar="YEAR", help="That two digits can mean."),
    click.option("--short-times", type=click.Choice(["hm", "ms"]), help="Whether 22:10 has hours or seconds."),
    click.option("--encoding", help="Such as cp1250."),
    click.option("--header-line", type=click.IntRange(0), metavar="N", help="The line that has the columns' names."),
    click.option("--no-header", is_flag=True, help="The first line is data."),
    click.option("--multiline/--no-multiline", default=None, help="Whether a quoted cell may span lines."),
    click.option("--row-names/--no-row-names", default=None, help="Whether a short header lacks its first name."),
    click.option("--totals", type=click.Choice(["skip", "keep"]), help="Skip doubtful totals too, or keep all."),
    click.option("--missing", multiple=True, metavar="TEXT", help="A further mark for a missing value; repeatable."),
    click.option(
        "--not-missing",
        multiple=True,
        metavar="TEXT",
        help="A mark such as None that is a category, or a far value that is real.",
    ),
)
