"""Handle what surrounds a workflow's jobs: an outdated report, the log, retries, and termination."""

import os
import signal
import textwrap
from contextlib import suppress
from logging import LogRecord
from pathlib import Path

import psutil

REPORT = "results/report.html"
OUTDATED_REPORT = "results/report.outdated.html"
ARCHIVE = "results/archive.zip"
VERIFICATION = "logs/verify.txt"  # what the target verify printed
_RETRIES = "ELMLAB_RETRIES"  # an environment variable
_FILES_SHOWN = 3  # of a step's inputs in the log: enough to see what kind they are
_LONGEST_REASON = 300  # characters; Snakemake's reason for a step lists its inputs again


def set_report_aside(folder: Path = Path()) -> None:
    """Rename the report as outdated, so that a run which fails leaves no earlier report under the current name."""
    with suppress(FileNotFoundError):
        (folder / REPORT).replace(folder / OUTDATED_REPORT)


def shorten_file_lists(record: LogRecord) -> bool:
    """Shorten a record of Snakemake's logger, which would list a step's thousands of inputs on one line."""
    fields = vars(record)
    files = fields.get("input") or ()
    if len(files) > _FILES_SHOWN + 1:
        fields["input"] = [*files[:_FILES_SHOWN], f"and {len(files) - _FILES_SHOWN} more"]
    reason = fields.get("reason")
    if reason:
        fields["reason"] = textwrap.shorten(str(reason), _LONGEST_REASON, placeholder=" ...")
    return True


def announce_retries(retries: int) -> None:
    """Put the number of retries in the environment, which jobs inherit. Snakemake tells a job only its attempt."""
    os.environ[_RETRIES] = str(retries)


def will_be_retried(attempt: int) -> bool:
    return attempt <= int(os.environ.get(_RETRIES, 0))


def end_jobs_on_sigterm() -> None:
    """Make SIGTERM end the running jobs and then act like Ctrl-C, after which Snakemake cancels a cluster's jobs too.

    Otherwise Snakemake would wait for the running jobs, for ever if one hangs.
    """

    def interrupt(*_: object) -> None:
        for process in psutil.Process().children(recursive=True):
            with suppress(psutil.NoSuchProcess):
                process.terminate()
        raise KeyboardInterrupt

    signal.signal(signal.SIGTERM, interrupt)
