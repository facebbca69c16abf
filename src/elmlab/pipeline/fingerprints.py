"""Compute digests of the code that a job depends on.

Snakemake does not notice an edit to an imported module or an upgrade of a package. These digests go into the
names of a job's files, so it reruns after either, and after nothing else: not a touch, nor a move.
"""

import ast
import re
import sys
from collections.abc import Callable
from functools import cache
from importlib import metadata
from importlib.util import find_spec
from pathlib import Path

from elmlab.common.files import PACKAGE, PROJECT, digest, file_sha256
from elmlab.common.importing import imported, split_path

NUMERICAL_PACKAGES = ("numpy", "scipy", "scikit-learn", "numba")
_OUR_IMPORTS = re.compile(rb"(?m)^ *(from elmlab\S* import (?:\([^)]*\)|.*)|import elmlab.*)")
_OUR_ESTIMATORS = sorted(f"elmlab.estimators.{path.stem}" for path in (PACKAGE / "estimators").glob("[!_]*.py"))


def _source_file(root: Path, module: str) -> Path | None:
    base = root.joinpath(*module.split("."))
    return next((path for path in (base / "__init__.py", base.with_suffix(".py")) if path.is_file()), None)


@cache
def _imports(path: Path, module: str, _checksum: str) -> frozenset[str]:
    package = module.split(".") if path.name == "__init__.py" else module.split(".")[:-1]
    names = set()
    source = path.read_bytes()
    if module.startswith("elmlab."):  # Its formatting is known, and parsing only these lines is ten times as fast.
        source = b"\n".join(_OUR_IMPORTS.findall(source))
    for node in ast.walk(ast.parse(source)):
        if isinstance(node, ast.Import):
            names |= {alias.name for alias in node.names}
        elif isinstance(node, ast.ImportFrom):
            parents = package[: len(package) + 1 - node.level] if node.level else []
            origin = ".".join([*parents, *filter(None, [node.module])])
            names |= {origin} | {f"{origin}.{alias.name}" for alias in node.names}
    return frozenset(names - {""})


def _reach(module: str, locate: Callable[[str], Path | None]) -> tuple[dict[str, str], set[str]]:
    """Return checksums of the module and of all that it imports and `locate` finds, and the other names imported."""
    checksums: dict[str, str] = {}
    outside, pending = set(), [module]
    while pending:
        name = pending.pop()
        if not name or name in checksums or name in outside:
            continue
        if path := locate(name):
            checksums[name] = file_sha256(path)
            pending += [*_imports(path, name, checksums[name]), name.rpartition(".")[0]]
        else:
            outside.add(name)
    return checksums, outside


@cache
def _our_file(module: str) -> Path | None:
    """Return the file of an elmlab module, but never the package's own `__init__`, which names every estimator.

    Nor does a migration count, since it runs only on what was stored before.
    """
    if module.startswith("elmlab.migrations"):
        return None
    return _source_file(PACKAGE.parent, module) if module.startswith("elmlab.") else None


def _users_file(module: str) -> Path | None:
    """Return the file of a user's module, which is source that no installer keeps a version of."""
    top = module.split(".")[0]
    if top == "elmlab" or top in sys.stdlib_module_names or not (spec := find_spec(top)):
        return None
    place = Path(next(iter(spec.submodule_search_locations or []), spec.origin or ""))
    return None if {"site-packages", "dist-packages"} & set(place.parts) else _source_file(place.parent, module)


@cache
def code_digest(*modules: str) -> str:
    """Return a digest of these elmlab modules, with all that they import of elmlab."""
    return digest([_reach(module, _our_file)[0] for module in modules])


@cache
def package_digest() -> str:
    """Return a digest of all of elmlab, for the steps that are cheap to run again."""
    files = [*PACKAGE.rglob("*.py"), PACKAGE / "__init__.pyi", *PROJECT.glob("data/*.yaml")]
    return digest([file_sha256(path) for path in sorted(files)])


@cache
def versions(*packages: str) -> dict[str, str]:
    return {package: metadata.version(package) for package in packages}


def _files_and_packages(path: str) -> tuple[dict[str, str], set[str]]:
    checksums, outside = _reach(split_path(path)[0], _users_file)
    return checksums, {name.split(".")[0] for name in outside} - sys.stdlib_module_names - checksums.keys()


def users_files(path: str) -> dict[str, Path]:
    """Return the user's files behind an import path, by their place in a folder from which they can be imported."""
    files = {module: _users_file(module) for module in _files_and_packages(path)[0]}
    return {
        module.replace(".", "/") + ("/__init__.py" if file.name == "__init__.py" else ".py"): file
        for module, file in files.items()
        if file
    }


def imported_packages(path: str) -> set[str]:
    """Return the installed packages, other than elmlab, that the code behind an import path names."""
    wrapped = getattr(imported(path), "_package", "elmlab")
    return (_files_and_packages(path)[1] | {wrapped}) - {"elmlab"}


def estimator_digest(path: str) -> str:
    """Return a digest of the code behind an import path: its files, and the versions of the packages they import."""
    if split_path(path)[0].split(".")[0] == "elmlab":
        code, extra = code_digest(imported(path).__module__), getattr(imported(path), "_package", None)
        return digest(code, _installed_versions(extra)) if extra else code
    checksums, packages = _files_and_packages(path)
    ours = code_digest(*_OUR_ESTIMATORS) if "elmlab" in packages else None
    return digest(checksums, ours, {package: _installed_versions(package) for package in packages - {"elmlab"}})


@cache
def _installed_versions(package: str) -> list[str]:
    try:
        return [metadata.version("scikit-learn" if package == "sklearn" else package)]
    except metadata.PackageNotFoundError:  # It is installed under another name, which is slow to look up.
        return sorted(map(metadata.version, metadata.packages_distributions().get(package, [])))
