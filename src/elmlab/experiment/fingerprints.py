"""Digests of the code that a job depends on.

Snakemake does not notice an edit to an imported module or an upgrade of a package. These digests go into the
names of a job's files, so it reruns after either, and after nothing else: not a touch, nor a move.
"""

import ast
import sys
from functools import cache
from importlib import metadata
from pathlib import Path

from elmlab.common.files import PACKAGE, digest, file_sha256

NUMERICAL_PACKAGES = ("numpy", "scipy", "scikit-learn", "numba")


def _source_file(root: Path, module: str) -> Path | None:
    base = root.joinpath(*module.split("."))
    return next((path for path in (base / "__init__.py", base.with_suffix(".py")) if path.is_file()), None)


@cache
def _imports(path: Path, module: str) -> frozenset[str]:
    package = module.split(".") if path.name == "__init__.py" else module.split(".")[:-1]
    names = set()
    for node in ast.walk(ast.parse(path.read_bytes())):
        if isinstance(node, ast.Import):
            names |= {alias.name for alias in node.names}
        elif isinstance(node, ast.ImportFrom):
            parents = package[: len(package) + 1 - node.level] if node.level else []
            origin = ".".join([*parents, *filter(None, [node.module])])
            names |= {origin} | {f"{origin}.{alias.name}" for alias in node.names}
    return frozenset(names - {""})


@cache
def _reach(module: str, root: Path) -> tuple[dict[str, str], frozenset[str]]:
    """Checksums of the module and all that it imports below `root`, and the other names that they import."""
    checksums: dict[str, str] = {}
    outside, pending = set(), [module]
    while pending:
        name = pending.pop()
        if name in checksums or name in outside:
            continue
        if name != "elmlab" and (path := _source_file(root, name)):
            checksums[name] = file_sha256(path)
            pending += _imports(path, name)
        else:
            outside.add(name)
    return checksums, frozenset(outside)


def code_digest(*modules: str) -> str:
    """Of elmlab's modules, with all that they import of elmlab."""
    return digest([_reach(module, PACKAGE.parent)[0] for module in modules])


@cache
def versions(*packages: str) -> dict[str, str]:
    return {package: metadata.version(package) for package in packages}


@cache
def estimator_digest(path: str) -> str:
    """Of the code behind an import path that has been imported."""
    module, _, name = path.replace(":", ".").rpartition(".")
    if module.split(".")[0] == "elmlab":
        return code_digest(getattr(sys.modules[module], name).__module__)
    return digest(getattr(sys.modules[module.split(".")[0]], "__version__", None))
