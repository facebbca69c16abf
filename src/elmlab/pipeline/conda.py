"""Check the environment in which `--sdm conda` runs the jobs."""

import re
from importlib import metadata
from pathlib import Path

from elmlab.common.errors import config_error
from elmlab.common.files import file_sha256, read_yaml
from elmlab.pipeline.fingerprints import imported_packages


def _package_name(requirement: str) -> str:
    """Return the normalized name in a requirement of pip or conda, such as `conda-forge::Scikit_Learn>=1.6`."""
    without_channel = requirement.rpartition("::")[2]
    name = re.split(r"[^\w.-]", without_channel)[0]
    return re.sub(r"[-_.]+", "-", name).lower()


def _with_requirements(requirements: list[str]) -> set[str]:
    """Return the packages with all that they require, as far as this host's installation knows."""
    found: set[str] = set()
    pending = list(requirements)
    while pending:
        name = _package_name(pending.pop())
        if name in found:
            continue
        found.add(name)
        for distribution in metadata.distributions(name=name):
            pending += [line for line in distribution.requires or [] if "extra ==" not in line]
    return found


def _listed_requirements(path: Path) -> list[str]:
    requirements = []
    for entry in read_yaml(path)["dependencies"]:
        if isinstance(entry, dict):
            requirements += entry["pip"]
        else:
            requirements.append(entry)
    return requirements


class CondaEnvironment:
    """The packages that an environment file gives the jobs, judged without building the environment."""

    def __init__(self, path: Path) -> None:
        self.digest = file_sha256(path)
        self._path = path
        self._packages = _with_requirements(_listed_requirements(path))
        self._distributions = metadata.packages_distributions()

    def check(self, import_paths: list[str], key: list[str]) -> None:
        """Check that the jobs' environment has the import paths' packages, which importing them here cannot show."""
        packages = {package for path in import_paths for package in imported_packages(path)}
        for package in sorted(packages):
            names = self._distributions.get(package, [])
            is_listed = any(_package_name(name) in self._packages for name in names)
            if names and not is_listed:
                raise config_error(key, f"the jobs' conda environment lacks {names[0]}; add it to {self._path}.")
