"""One self-contained page with everything that was built."""

import base64
import json
import platform
import subprocess
from pathlib import Path
from typing import Any

import jinja2
import yaml

from elmlab.analysis.tables import Cell, ReportTable, count
from elmlab.common.errors import InputError
from elmlab.common.files import PROJECT, write_text


def read_summary(folder: Path) -> dict[str, Any]:
    path = folder / "summary.json"
    try:
        summary = json.loads(path.read_text(encoding="utf-8"))
    except ValueError as error:
        raise InputError(f"{path} is damaged ({error}). Delete it and run again.") from error
    summary["tables"] = [
        ReportTable(**table | {"rows": [[Cell(**cell) for cell in row] for row in table["rows"]]})
        for table in summary["tables"]
    ]
    return summary


def _with_commit(version: str) -> str:
    if not (PROJECT / ".git").exists():
        return version
    command = ["git", "-C", str(PROJECT), "describe", "--always", "--abbrev=12", "--dirty= with uncommitted changes"]
    try:
        commit = subprocess.run(command, capture_output=True, text=True, check=True).stdout.strip()
    except (OSError, subprocess.CalledProcessError):
        commit = "unknown"
    return f"{version}, commit {commit}"


def _data_table(summary: dict[str, Any]) -> ReportTable:
    rows = [
        [
            d["title"],
            count(d["rows"]),
            count(d["inputs"]),
            d["target"],
            d.get("credit", ""),
            d.get("licence", ""),
            d["source"].get("sha256", ""),
        ]
        for d in summary["datasets"].values()
    ]
    header = ["Data set", "Rows", "Inputs", "Target", "Credit", "Licence", "SHA-256 of the source file"]
    return ReportTable("data", "Data", "As standardized, before any study drops incomplete rows.", header, rows)


def write_report(path: Path, studies: list[str], left_out: dict[str, str], version: str) -> None:
    summaries = [read_summary(path.parent / study) for study in studies]
    summaries.sort(key=lambda summary: (summary["name"] == "quickstart", not summary["verdicts"]))
    for summary in summaries:
        summary["data_table"] = _data_table(summary)
        settings = {key: value for key, value in summary["settings"].items() if key != "method_settings"}
        config = settings | {"methods": summary["methods"]}
        summary["config"] = yaml.safe_dump(config, sort_keys=False, default_flow_style=None, allow_unicode=True)
        for figure in summary["figures"]:
            image = path.parent / summary["name"] / "figures" / f"{figure['name']}.png"
            figure["base64"] = base64.b64encode(image.read_bytes()).decode()
    templates = jinja2.Environment(
        loader=jinja2.FileSystemLoader(Path(__file__).parent / "templates"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    facts = {
        "version": _with_commit(version),
        "python": f"{platform.python_version()} on {platform.system()} {platform.machine()}",
    }
    write_text(
        path, templates.get_template("report.html").render(studies=summaries, left_out=left_out, **facts).strip()
    )
