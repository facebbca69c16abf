"""Bring a stored `study.json` or `summary.json` to the current format. A summary holds its study's keys too.

Format 1 grew by keys, so one of its files may lack any that came after the first release. The copies in
data/reference are of format 1, and state no version. The columns of `runs.csv` have never changed their meaning.
"""

from pathlib import Path
from typing import Any

from elmlab.common.errors import InputError

FORMAT_VERSION = 2

Stored = dict[str, Any]


def current_study(stored: Stored, path: Path) -> Stored:
    """Return the content of the `study.json` at `path` in the current format."""
    if _version(stored, path) == 1:
        stored = _study_from_1(stored)
    return stored | {"format_version": FORMAT_VERSION}


def current_summary(stored: Stored, path: Path) -> Stored:
    """Return the content of the `summary.json` at `path` in the current format."""
    version = _version(stored, path)
    stored = current_study(stored, path)
    if version == 1:
        stored = _summary_from_1(stored)
    return stored


def _version(stored: Stored, path: Path) -> int:
    version = stored.get("format_version", 1)
    if version > FORMAT_VERSION:
        raise InputError(
            f"{path} has format version {version}, newer than this elmlab reads ({FORMAT_VERSION}). Upgrade elmlab."
        )
    return version


def _study_from_1(study: Stored) -> Stored:
    defaults = {
        "versions": {},
        "task_name": "regression",
        "metrics": [{"name": "rmse", "title": "RMSE", "path": "elmlab.study.metrics.rmse", "has_target_unit": True}],
        "runs_sha256": "",
    }
    study = defaults | study
    study["datasets"] = {label: _dataset_from_1(facts) for label, facts in study["datasets"].items()}
    study["methods"] = {label: _method_from_1(label, facts) for label, facts in study["methods"].items()}
    return study


def _dataset_from_1(facts: Stored) -> Stored:
    defaults = {"credit": "", "licence": "", "note": "", "widths": [], "target_position": 0, "horizon": 0}
    return defaults | facts


def _method_from_1(label: str, facts: Stored) -> Stored:
    defaults = {
        "has_random_layer": False,
        "resists_rounding": False,
        "title": label,
        "varied_from": "",
        "varied": {},
        "note": "",
        "tune": {},
        "inputs": None,
        "import_paths": [facts["estimator"]],
        "defaults": {},
    }
    return defaults | facts


def _summary_from_1(summary: Stored) -> Stored:
    defaults = {"protocol": "not recorded with these results.", "notices": [], "differences": [], "rankings": {}}
    return defaults | summary
