"""Refill the generated blocks of a Markdown page. The benchmarks use it too, through a link."""

import re
from pathlib import Path

from elmlab.common.files import write_text


def refill(path: Path, blocks: dict[str, str]) -> None:
    """Replace what stands between `<!-- NAME -->` and `<!-- end -->`, for the names given."""

    def filled(block: re.Match[str]) -> str:
        return f"<!-- {block[1]} -->\n{blocks[block[1]]}<!-- end -->" if block[1] in blocks else block[0]

    if path.exists():
        write_text(path, re.sub(r"(?s)<!-- (\w+/\w+) -->.*?<!-- end -->", filled, path.read_text(encoding="utf-8")))
