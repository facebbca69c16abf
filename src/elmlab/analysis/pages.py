"""Write self-contained HTML pages, in which every text is escaped."""

import base64
from pathlib import Path
from typing import Any

import jinja2

from elmlab.common.files import write_text


def write_page(path: Path, template: str, **contents: Any) -> None:
    templates = jinja2.Environment(
        loader=jinja2.FileSystemLoader(Path(__file__).parent / "templates"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    templates.filters["base64"] = lambda content: base64.b64encode(content).decode()
    write_text(path, templates.get_template(template).render(**contents).strip())
