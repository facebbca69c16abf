"""Compare a rebuild with the reference rows kept in the repository, or in an archive."""

from collections.abc import Callable, Iterator
from pathlib import Path

import pandas as pd

from elmlab.analysis.results import ENTRY_KEYS, StudyResults
from elmlab.common.container import read_container
from elmlab.common.csv_files import read_csv, write_csv
from elmlab.common.errors import InputError
from elmlab.common.files import reference_file

RUN_KEYS = [*ENTRY_KEYS, "repetition"]
_LEVEL_KEYS = ["condition", "level"]
_OPTIONAL_KEYS = ["fold", *_LEVEL_KEYS]
TOLERANCE = 1e-3  # of a group's mean; docs/reproducibility.md has the measurement behind it
_NEARLY_SINGULAR = "sinc"  # On its one input, rounding can change the rank of a hidden layer.


def _measures(results: StudyResults) -> list[str]:
    metric = results.description.task.own_metric
    return [metric.column("train"), metric.column("test"), "members_kept", "n_hidden"]


def _rounded(value: float) -> str:
    return "" if pd.isna(value) else f"{value:.7g}"


def reference_rows(study: Path) -> pd.DataFrame:
    """Return the columns of a study's runs.csv that `verify` compares, with the measures rounded and formatted."""
    measures = _measures(StudyResults(study))
    runs = read_csv(study / "runs.csv").filter([*RUN_KEYS, *_OPTIONAL_KEYS, *measures])
    return runs.assign(**{measure: runs[measure].map(_rounded) for measure in measures})


def write_reference(study: Path, folder: Path) -> None:
    """Make the study's rows the reference, as `folder`/STUDY.csv."""
    write_csv(folder / f"{study.name}.csv", reference_rows(study))


def _group_keys(rows: pd.DataFrame) -> list[str]:
    return [key for key in [*ENTRY_KEYS, *_LEVEL_KEYS] if key in rows]


def _n_groups(rows: pd.DataFrame) -> int:
    return len(rows.drop_duplicates(_group_keys(rows)))


def differences(pairs: pd.DataFrame, measures: list[str], sensitive_methods: set[str]) -> Iterator[str]:
    """Yield a line for each measure whose mean or number of results differs from the reference's in a group of runs.

    A group is one data set, kind of split, method, architecture and level: a cell of a printed table. `pairs` has each
    measure of a run, and the same with the suffix _reference.
    """
    for keys, rows in pairs.groupby(_group_keys(pairs)):
        dataset, _, method, *_ = keys
        group_name = " ".join(str(key) for key in keys if key != "")
        # Rounding can flip one comparison of a search, or a rank; that run is then a fresh draw.
        may_draw_afresh = method in sensitive_methods or dataset == _NEARLY_SINGULAR

        for measure in measures:
            name = f"{group_name} {measure}"
            ours = rows[measure]
            theirs = rows[f"{measure}_reference"]
            if (ours.isna() != theirs.isna()).any():
                yield f"{name}: {ours.count()} results, but {theirs.count()} in the reference"
                continue

            allowed = TOLERANCE * abs(theirs.mean())
            if may_draw_afresh and len(rows) > 1:
                allowed += 3 * theirs.std() / len(rows)
            if abs(ours.mean() - theirs.mean()) > allowed:
                yield f"{name}: {ours.mean():.6g}, but {theirs.mean():.6g} in the reference (allowed {allowed:.2g})"


def _verify_study(study: Path, reference_path: Path, say: Callable[[str], None]) -> tuple[int, int]:
    """Say how a study differs from its reference, and return the numbers of compared groups and of differences."""
    results = StudyResults(study)
    reference = read_csv(reference_path)
    keys = [key for key in [*RUN_KEYS, *_OPTIONAL_KEYS] if key in reference]
    study_lacks_keys = any(key not in results.runs for key in keys)
    reference_lacks_levels = any(key in results.runs and key not in keys for key in _LEVEL_KEYS)
    if study_lacks_keys or reference_lacks_levels:
        say(f"{study.name}: the reference has other folds or conditions.")
        return 0, 0

    pairs = results.runs.merge(reference, on=keys, suffixes=("", "_reference"))
    sensitive = {label for label, facts in results.description.methods.items() if not facts.resists_rounding}
    found = list(differences(pairs, _measures(results), sensitive))
    say(
        f"{study.name}: {len(found)} differences in {_n_groups(pairs)} of the reference's {_n_groups(reference)} "
        f"cells, over {len(pairs)} of its {len(reference)} runs."
    )
    for line in found:
        say(f"  {study.name} {line}")
    return _n_groups(pairs), len(found)


def verify(studies: list[Path], references: Path | None = None, say: Callable[[str], None] = print) -> None:
    """Compare the studies with their references, and raise an InputError if they differ or none has a reference.

    Only the repetitions that both have count, so a short rebuild can be checked too.
    """
    total_compared = 0
    total_differing = 0
    for study in studies:
        for job_file in study.glob("jobs/*/*.npz"):
            read_container(job_file, "result")  # It raises if the file is damaged.

        path = references / f"{study.name}.csv" if references else reference_file(study.name)
        if not (path and path.exists()):
            say(f"{study.name}: there is no reference.")
            continue
        n_compared, n_differing = _verify_study(study, path, say)
        total_compared += n_compared
        total_differing += n_differing

    if not total_compared:
        raise InputError("Nothing has a reference.")
    if total_differing:
        raise InputError(f"{total_differing} values differ from the reference.")
