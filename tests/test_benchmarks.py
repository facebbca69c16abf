"""The benchmarks take too long to run here, and some need other packages. But the names that they use must exist."""

import ast
import pkgutil

import pytest

from workflows import ROOT

SCRIPTS = sorted((ROOT / "benchmarks").glob("*.py"))


@pytest.mark.parametrize("script", SCRIPTS, ids=lambda script: script.name)
def test_what_a_benchmark_imports_of_the_project_exists(script, monkeypatch):
    monkeypatch.syspath_prepend(script.parent)
    ours = {"elmlab", *(path.stem for path in SCRIPTS)}
    for node in ast.walk(ast.parse(script.read_text(encoding="utf-8"))):
        if isinstance(node, ast.ImportFrom) and node.module.partition(".")[0] in ours:
            for alias in node.names:
                pkgutil.resolve_name(f"{node.module}.{alias.name}")  # It raises if the name is gone.
