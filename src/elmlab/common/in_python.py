"""Pass the reader's warnings and errors to a Python program, with options spelled as keywords."""

import warnings
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from inspect import currentframe
from itertools import takewhile
from traceback import walk_stack

from elmlab.common.errors import InputError
from elmlab.common.messages import Message


def warn_in_python(messages: Iterable[str], of_frame: bool = True) -> None:
    """Give each message as a UserWarning that points to the user's own line, however deep the call."""
    for message in dict.fromkeys(messages):
        packages = (frame.f_globals.get("__name__", "").partition(".")[0] for frame, _ in walk_stack(currentframe()))
        n_inner_frames = len(list(takewhile(lambda package: package in ("elmlab", "sklearn"), packages)))
        warnings.warn(Message(message).in_python(of_frame), UserWarning, stacklevel=n_inner_frames + 1)


@contextmanager
def errors_in_python(of_frame: bool = True) -> Iterator[None]:
    """Reword an InputError with keywords in place of the command's flags."""
    try:
        yield
    except InputError as error:
        raise InputError("X: " if of_frame else "", error.message.in_python(of_frame)) from None
