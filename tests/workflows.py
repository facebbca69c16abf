"""Run Snakemake as a user would."""

import os
import re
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


def shell_blocks(page):
    return re.findall(r"(?s)```sh\n(.*?)```", (ROOT / "docs" / page).read_text())


def run_shell(script, folder, **variables):
    """With ELMLAB_TEST_BIN, it runs the commands of another environment: `make test-wheel` tests the wheel so."""
    programs = os.environ.get("ELMLAB_TEST_BIN") or Path(sys.executable).parent
    environment = os.environ | variables | {"PATH": f"{programs}{os.pathsep}{os.environ['PATH']}"}
    done = subprocess.run(["bash", "-ec", script], cwd=folder, env=environment, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    return done
