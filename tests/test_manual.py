"""The manual's Python examples run, and its links lead somewhere. tests/cli runs its shell commands."""

import re

import pytest

from workflows import ROOT

PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted((ROOT / "docs").rglob("*.md"))]


@pytest.mark.filterwarnings("ignore:The copy keyword is deprecated")  # in mlforecast
@pytest.mark.parametrize("page", ["README.md", "docs/estimators.md", "docs/auto-elm.md", "docs/forecasting.md"])
def test_the_examples_run(page):
    blocks = re.findall(r"(?s)```python\n(.*?)```", (ROOT / page).read_text())
    assert blocks
    exec("".join(blocks), {})


def anchors(page):
    headings = re.findall(r"(?m)^#+ (.*)", page.read_text())
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_and_generated_blocks(page):
    text = page.read_text()
    for path, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", text):
        target = page.parent / path if path else page
        assert target.exists() and (not anchor or anchor in anchors(target)), f"{path}#{anchor}"
    assert not re.findall(r"<!-- (\S+) -->\n<!-- end -->", text), "they were never filled"
