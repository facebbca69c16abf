"""Write one self-contained page with everything that was built."""

import platform
import subprocess
from pathlib import Path

import yaml

from elmlab.analysis.pages import write_page
from elmlab.analysis.report_table import Cell, ReportTable, count
from elmlab.analysis.summary import FigureText, Summary
from elmlab.common.files import PROJECT
from elmlab.study.description import StudyDescription


def _with_commit(version: str) -> str:
    if not (PROJECT / ".git").exists():
        return version
    command = ["git", "-C", str(PROJECT), "describe", "--always", "--abbrev=12", "--dirty= with uncommitted changes"]
    try:
        commit = subprocess.run(command, capture_output=True, text=True, check=True).stdout.strip()
    except (OSError, subprocess.CalledProcessError):
        commit = "unknown"
    return f"{version}, commit {commit}"


def _data_table(study: StudyDescription) -> ReportTable:
    rows: list[list[Cell | str]] = [
        [d.title, count(d.rows), count(d.inputs), d.target, d.credit, d.licence, d.source.sha256]
        for d in study.datasets.values()
    ]
    header = ["Data set", "Rows", "Inputs", "Target", "Credit", "Licence", "SHA-256 of the source file"]
    return ReportTable("data", "Data", "As standardized, before any study drops incomplete rows.", header, rows)


def _config_text(study: StudyDescription) -> str:
    settings = {key: value for key, value in study.settings.to_stored().items() if key != "method_settings"}
    methods = {
        label: {"estimator": m.estimator, "arguments": m.arguments} | ({"tune": m.tune} if m.tune else {})
        for label, m in study.methods.items()
    }
    config = settings | {"methods": methods}
    return yaml.safe_dump(config, sort_keys=False, default_flow_style=None, allow_unicode=True)


def write_report(path: Path, studies: list[str], outdated: list[str], left_out: dict[str, str], version: str) -> None:
    summaries = [Summary.read(path.parent / study) for study in studies]
    summaries.sort(key=lambda summary: (summary.study.name == "quickstart", not summary.verdicts))

    def images(study: StudyDescription, figure: FigureText) -> dict[str, bytes]:
        png, svg = (path.parent / study.name / "figures" / f"{figure.name}.{kind}" for kind in ("png", "svg"))
        return {"svg": svg.read_bytes()} if svg.exists() else {"png": png.read_bytes()}

    write_page(
        path,
        "report.html",
        summaries=summaries,
        outdated=outdated,
        left_out=left_out,
        version=_with_commit(version),
        python=f"{platform.python_version()} on {platform.system()} {platform.machine()}",
        images=images,
        data_table=_data_table,
        config_text=_config_text,
    )
