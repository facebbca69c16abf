"""Write self-contained HTML pages, in which every text is escaped."""

import base64
from pathlib import Path
from typing import Any

import jinja2

from elmlab.common.files import write_text


def _data_url(images: dict[str, bytes]) -> str:
    """Return a data URL of a figure's SVG if it has one, or else of its PNG."""
    kind, media_type = ("svg", "svg+xml") if "svg" in images else ("png", "png")
    return f"data:image/{media_type};base64,{base64.b64encode(images[kind]).decode()}"


def write_page(path: Path, template: str, **contents: Any) -> None:
    templates = jinja2.Environment(
        loader=jinja2.FileSystemLoader(Path(__file__).parent / "templates"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    templates.filters["data_url"] = _data_url
    write_text(path, templates.get_template(template).render(**contents).strip())
