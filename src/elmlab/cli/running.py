"""elmlab run"""

import os
import sys
from pathlib import Path

from elmlab.common.files import PROJECT


def workflow_arguments(arguments: list[str], folder: Path = Path()) -> list[str]:
    """The default profile is named, because Snakemake would take any folder called `default` for it."""
    profile = next(path for place in (folder.resolve(), PROJECT) if (path := place / "profiles" / "default").is_dir())
    is_named = any(argument.startswith("--workflow-profile") for argument in arguments)
    return [
        *([] if is_named else ["--workflow-profile", str(profile)]),
        "--snakefile",
        str(PROJECT / "Snakefile"),
        *arguments,
    ]


def run(arguments: list[str]) -> None:
    """Become Snakemake, so that signals and the exit status are its own."""
    for position, argument in enumerate(arguments):
        if arguments[position - 1] == "--profile" and not Path(argument).exists() and (PROJECT / argument).is_dir():
            arguments[position] = str(PROJECT / argument)
    if not any(argument.startswith(("-c", "--cores", "-j", "--jobs", "--profile")) for argument in arguments):
        arguments += ["--cores", "all"]
    os.execv(sys.executable, [sys.executable, "-P", "-m", "snakemake", *workflow_arguments(arguments)])
