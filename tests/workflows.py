"""Run Snakemake as a user would."""

import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).parents[1]


def snakemake_command(folder, *arguments, project=ROOT):
    return [sys.executable, "-m", "snakemake", "-s", str(project / "Snakefile"), "-d", str(folder), *arguments]


def snakemake(folder, *arguments, project=ROOT, succeeds=True, **options):
    command = snakemake_command(folder, *arguments, project=project)
    done = subprocess.run(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True, cwd=project, **options)
    assert (done.returncode == 0) == succeeds, done.stdout
    return done.stdout
