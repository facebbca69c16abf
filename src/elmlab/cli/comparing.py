"""elmlab compare: write a config for the file, and run the workflow on it."""

import itertools
import os
import re
import subprocess
from contextlib import chdir
from pathlib import Path
from typing import Any

import yaml
from tqdm import tqdm

from elmlab.analysis.report import read_summary
from elmlab.cli.display import printable, show_table, warn
from elmlab.cli.running import snakemake_command
from elmlab.common.errors import InputError, nearest
from elmlab.common.files import write_text
from elmlab.data.standardize import read_dataset
from elmlab.study.config import load_config, local_config_files
from elmlab.study.importing import is_import_path
from elmlab.study.splits import check_splittable

_STUDY = "compare"
_PREFACE = (
    "# Written by `elmlab compare`. Edit it, then run `elmlab run` in this folder: only what changed is refitted.\n"
)
_SHOWN = ["Method", "Test RMSE", "Low", "High", "CPU seconds", "Failed"]


def _config(path: Path, source: dict[str, Any], study: dict[str, Any], out: Path) -> dict[str, Any]:
    """Methods from a config.yaml in the current folder are copied in, so that the new config stands alone."""
    packaged, local = load_config(), load_config(local_config_files())
    own = {name: method for name, method in local["methods"].items() if method != packaged["methods"].get(name)}
    for name in study["methods"]:
        if name not in local["methods"]:
            if not is_import_path(name):
                raise InputError(f"Unknown method {name!r}; {nearest(name, local['methods'])}")
            own[name] = {"estimator": name}

    def from_out(place: Path | str) -> str:
        return os.path.relpath(Path(place).resolve(), out.resolve())

    name = path.name.split(".")[0] or "data"
    return {
        "default_studies": [_STUDY],
        "datasets": {name: {"path": from_out(path), **source}},
        **({"methods": own, "method_paths": [from_out(folder) for folder in local["method_paths"]]} if own else {}),
        "studies": {_STUDY: {"title": f"Comparison on {path.name}", "datasets": [name], **study}},
    }


def _write_config(config: dict[str, Any], path: Path) -> None:
    text = _PREFACE + yaml.safe_dump(config, sort_keys=False, default_flow_style=None, allow_unicode=True)
    if path.exists() and path.read_bytes() != text.encode():
        if not path.read_bytes().startswith(_PREFACE.encode()):
            raise InputError(f"{path} was not written by elmlab compare, so it is not replaced; choose another --out.")
        backup = next(p for n in itertools.count(1) if not (p := path.with_name(f"config.{n}.yaml")).exists())
        warn([f"The earlier config is kept as {path.rename(backup)}."])
    write_text(path, text)


def _run_workflow(cores: int | None) -> None:
    command, output = snakemake_command(_STUDY, "--cores", str(cores or "all")), []
    options: dict[str, Any] = {
        "stdout": subprocess.PIPE,
        "stderr": subprocess.STDOUT,
        "text": True,
        "errors": "replace",
    }
    bar = "{desc} {percentage:3.0f}%|{bar}| {n_fmt}/{total_fmt} jobs, {elapsed}"
    with subprocess.Popen(command, **options) as process, tqdm(desc="Comparing", bar_format=bar, total=1) as progress:
        for line in process.stdout or ():
            output.append(line)
            if steps := re.match(r"(\d+) of (\d+) steps", line):
                progress.total = int(steps[2])
                progress.update(int(steps[1]) - progress.n)
        progress.update(0 if process.wait() else progress.total - progress.n)
    if process.returncode:
        write_text(log := Path("logs", "workflow.log").resolve(), "".join(output))
        causes = (line for line in output if line.startswith(("Error:", "Config error", "Directory cannot be locked")))
        raise InputError(f"{next(causes, 'The workflow failed.').removeprefix('Error:').strip()} See {log}")


def compare(path: Path, source: dict[str, Any], study: dict[str, Any], out: Path | None, cores: int | None) -> None:
    dataset = read_dataset(path, source)[0]
    check_splittable(dataset)
    warn(dataset.table.warnings)
    out = out or Path(f"{path.name.split('.')[0]}_comparison")
    _write_config(_config(path, source, study, out), out / "config.yaml")
    with chdir(out):
        _run_workflow(cores)

    summary = read_summary(out / "results" / _STUDY)
    tables = {table.name: table for table in summary["tables"]}
    errors = tables["errors_resampled"]
    rows = sorted(errors.cells, key=lambda row: (not row[2].value >= 0, row[2].value))
    show_table(_SHOWN, ([row[errors.header.index(name)].text for name in _SHOWN] for row in rows), 1)
    print("Low and High bound the mean's 95% interval.", *map(printable, summary["findings"]), sep="\n")
    failures = tables["failures"].cells if "failures" in tables else []
    warn(f"{row[2].text}, {row[3].text} runs: {row[4].text}" for row in failures)
    print(f"Config: {out / 'config.yaml'}\nReport: {out / 'results' / 'report.html'}")
    if summary["n_failed"] == summary["n_runs"]:
        raise InputError("No method completed a run.")
