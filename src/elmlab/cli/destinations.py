"""Check the files that a command is to write before it starts its work, which may take long."""

from collections.abc import Iterable
from pathlib import Path

from elmlab.cli.display import warn
from elmlab.common.errors import InputError
from elmlab.common.files import check_writable


def check_output(path: Path, others: Iterable[Path]) -> None:
    """Refuse a path that cannot be written, or is one of `others`, the files that the same command reads or writes."""
    if path.is_dir():
        raise InputError(f"{path} is a folder; name a file.")
    for other in others:
        if path.resolve() == other.resolve() or (path.exists() and other.exists() and path.samefile(other)):
            raise InputError(f"{path} is also used by this command, so it is not overwritten; choose another name.")
    try:
        check_writable(path)
    except OSError as error:
        raise InputError(f"{path} cannot be written ({error.strerror}).") from error


def check_is_page(path: Path) -> None:
    start = b"<!doctype html"
    if path.exists():
        with path.open("rb") as stream:
            if stream.read(len(start)).lower() not in (start, b""):
                raise InputError(f"{path} exists and is no web page, so it is not overwritten.")
    if path.suffix.lower() not in (".html", ".htm"):
        warn([f"The report is a web page, so a browser may not open {path}; its name should end in .html."])
