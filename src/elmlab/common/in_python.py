"""Pass the reader's warnings and errors to a Python program, with options written as keywords."""

import warnings
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from inspect import currentframe
from traceback import walk_stack

from elmlab.common.errors import InputError
from elmlab.common.messages import DataWarning, Message


class InputWarning(UserWarning):
    """An input warning carries its record, from which a command that catches it can tell what it has already said."""

    record: DataWarning


def record_of(caught: warnings.WarningMessage) -> DataWarning | None:
    """Return the record of a caught warning, or None if it is not about data."""
    return caught.message.record if isinstance(caught.message, InputWarning) else None


def _users_stack_level() -> int:
    """Return the `stacklevel` at which the caller's warning names the first line outside elmlab and scikit-learn."""
    level = 0
    for frame, _ in walk_stack(currentframe()):
        package = frame.f_globals.get("__name__", "").partition(".")[0]
        if package not in ("elmlab", "sklearn"):
            break
        level += 1
    return level


def warn_in_python(records: Iterable[DataWarning], of_frame: bool = True) -> None:
    """Give each distinct record as a UserWarning that points to the user's own line, however deep the call."""
    for record in dict.fromkeys(records):
        warning = InputWarning(Message(record.message).in_python(of_frame))
        warning.record = record
        warnings.warn(warning, stacklevel=_users_stack_level())


@contextmanager
def errors_in_python(of_frame: bool = True) -> Iterator[None]:
    """Reword an InputError with keywords in place of the command's flags."""
    try:
        yield
    except InputError as error:
        raise InputError("X: " if of_frame else "", error.message.in_python(of_frame)) from None
