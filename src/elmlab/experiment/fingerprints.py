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
from elmlab.experiment.methods import split_path

NUMERICAL_PACKAGES = ("numpy", "scipy", "scikit-learn", "numba")
_OUR_ESTIMATORS = sorted(f"elmlab.estimators.{path.stem}" for path in (PACKAGE / "estimators").glob("[!_]*.py"))


def _source_file(root: Path, module: str) -> Path | None:
    base = root.joinpath(*module.split("."))
    return next((path for path in (base / "__init__.py", base.with_suffix(".py")) if path.is_file()), None)


@cache
def _imports(path: Path, module: str, _checksum: str) -> frozenset[str]:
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
            pending += _imports(path, name, checksums[name])
        else:
            outside.add(name)
    return checksums, frozenset(outside)


@cache
def code_digest(*modules: str) -> str:
    """Of elmlab's modules, with all that they import of elmlab."""
    return digest([_reach(module, PACKAGE.parent)[0] for module in modules])


@cache
def versions(*packages: str) -> dict[str, str]:
    return {package: metadata.version(package) for package in packages}


def estimator_digest(path: str) -> str:
    """Of the code behind an import path that has been imported: its files, or its package's version."""
    module, name = split_path(path)
    top = sys.modules[module.split(".")[0]]
    if top.__name__ == "elmlab":
        return code_digest(getattr(sys.modules[module], name).__module__)
    file = Path(top.__file__ or next(iter(top.__path__)))
    if {"site-packages", "dist-packages"} & set(file.parts):
        return digest(_installed_version(top.__name__))
    checksums, outside = _reach(module, file.parents[file.name == "__init__.py"])
    packages = {imported.split(".")[0] for imported in outside} - sys.stdlib_module_names
    ours = code_digest(*_OUR_ESTIMATORS) if "elmlab" in packages else None
    return digest(checksums, ours, {package: _installed_version(package) for package in packages - {"elmlab"}})


def _installed_version(package: str) -> object:
    if version := getattr(sys.modules.get(package), "__version__", None):
        return str(version)
    return sorted(map(metadata.version, metadata.packages_distributions().get(package, [])))
