"""Write self-contained HTML pages, in which every text is escaped, and the report of everything that was built."""

import base64
import platform
import subprocess
from pathlib import Path
from typing import Any

import jinja2
import yaml

from elmlab.analysis.report_table import ReportTable, TableRow, count
from elmlab.analysis.summary import FigureText, Summary
from elmlab.common.files import PROJECT, write_text
from elmlab.study.description import StudyDescription


def _data_url(images: dict[str, bytes]) -> str:
    """Return a data URL of a figure's SVG if it has one, or else of its PNG."""
    if "svg" in images:
        return f"data:image/svg+xml;base64,{base64.b64encode(images['svg']).decode()}"
    return f"data:image/png;base64,{base64.b64encode(images['png']).decode()}"


def write_page(path: Path, template: str, **contents: Any) -> None:
    """Fill one of the files in `templates/` with the contents, and write it to `path`."""
    templates = jinja2.Environment(
        loader=jinja2.FileSystemLoader(Path(__file__).parent / "templates"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    templates.filters["data_url"] = _data_url
    page = templates.get_template(template).render(**contents)
    write_text(path, page.strip())


def _with_commit(version: str) -> str:
    """Return the version, with the commit if elmlab runs from a clone."""
    if not (PROJECT / ".git").exists():
        return version
    command = ["git", "-C", str(PROJECT), "describe", "--always", "--abbrev=12", "--dirty= with uncommitted changes"]
    try:
        commit = subprocess.run(command, capture_output=True, text=True, check=True).stdout.strip()
    except (OSError, subprocess.CalledProcessError):
        commit = "unknown"
    return f"{version}, commit {commit}"


def _data_table(study: StudyDescription) -> ReportTable:
    rows: list[TableRow] = []
    for facts in study.datasets.values():
        shape = [count(facts.rows), count(facts.inputs)]
        rows.append([facts.title, *shape, facts.target, facts.credit, facts.licence, facts.source.sha256])
    return ReportTable(
        name="data",
        title="Data",
        caption="As standardized, before any study drops incomplete rows.",
        header=["Data set", "Rows", "Inputs", "Target", "Credit", "Licence", "SHA-256 of the source file"],
        rows=rows,
    )


def _config_text(study: StudyDescription) -> str:
    """Return the study's settings as YAML, with each method as it was resolved."""
    methods: dict[str, dict[str, Any]] = {}
    for label, facts in study.methods.items():
        methods[label] = {"estimator": facts.estimator, "arguments": facts.arguments}
        if facts.tune:
            methods[label]["tune"] = facts.tune

    config = {key: value for key, value in study.settings.to_stored().items() if key != "method_settings"}
    config["methods"] = methods
    return yaml.safe_dump(config, sort_keys=False, default_flow_style=None, allow_unicode=True)


def write_report(path: Path, studies: list[str], outdated: list[str], left_out: dict[str, str], version: str) -> None:
    """Write the page of the studies, whose folders are beside `path`.

    Those in `outdated` get a notice. `left_out` has the advice for each study that could not be built.
    """
    summaries = [Summary.read(path.parent / study) for study in studies]
    # The papers' studies come first, and the quickstart last.
    summaries.sort(key=lambda summary: (summary.study.name == "quickstart", not summary.verdicts))

    def images(study: StudyDescription, figure: FigureText) -> dict[str, bytes]:
        folder = path.parent / study.name / "figures"
        kind = "svg" if (folder / f"{figure.name}.svg").exists() else "png"
        return {kind: (folder / f"{figure.name}.{kind}").read_bytes()}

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
