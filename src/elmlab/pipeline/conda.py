"""Check the environment in which `--sdm conda` runs the jobs."""

import re
from importlib import metadata
from pathlib import Path

from elmlab.common.errors import config_error
from elmlab.common.files import file_sha256, read_yaml
from elmlab.pipeline.fingerprints import imported_packages


def _name(requirement: str) -> str:
    return re.sub(r"[-_.]+", "-", re.split(r"[^\w.-]", requirement.rpartition("::")[2])[0]).lower()


def _with_requirements(names: list[str]) -> set[str]:
    """Return the packages with all that they require, as far as this host's installation knows."""
    found: set[str] = set()
    while names:
        if (name := _name(names.pop())) not in found:
            found.add(name)
            for distribution in metadata.distributions(name=name):
                names += [line for line in distribution.requires or [] if "extra ==" not in line]
    return found


class CondaEnvironment:
    def __init__(self, path: Path) -> None:
        self._path, self.digest = path, file_sha256(path)
        listed = [entry["pip"] if isinstance(entry, dict) else [entry] for entry in read_yaml(path)["dependencies"]]
        self._packages = _with_requirements([name for names in listed for name in names])
        self._distributions = metadata.packages_distributions()

    def check(self, import_paths: list[str], key: list[str]) -> None:
        """Check that the jobs' environment has the import paths' packages, which importing them here cannot show."""
        for package in sorted({package for path in import_paths for package in imported_packages(path)}):
            names = self._distributions.get(package, [])
            if names and not self._packages & set(map(_name, names)):
                raise config_error(key, f"the jobs' conda environment lacks {names[0]}; add it to {self._path}.")
