"""One self-contained page with everything that was built."""

import base64
import json
from pathlib import Path
from typing import Any

import jinja2

from elmlab.analysis.tables import Cell, Table
from elmlab.common.errors import InputError
from elmlab.common.files import write_text


def read_summary(folder: Path) -> dict[str, Any]:
    path = folder / "summary.json"
    try:
        summary = json.loads(path.read_text(encoding="utf-8"))
    except ValueError as error:
        raise InputError(f"{path} is damaged ({error}). Delete it and run again.") from error
    summary["tables"] = [
        Table(**table | {"rows": [[Cell(**cell) for cell in row] for row in table["rows"]]})
        for table in summary["tables"]
    ]
    return summary


def write_report(path: Path, studies: list[str], left_out: dict[str, str]) -> None:
    summaries = [read_summary(path.parent / study) for study in studies]
    for summary in summaries:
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
    write_text(path, templates.get_template("report.html").render(studies=summaries, left_out=left_out))
