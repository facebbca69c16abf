"""Compare a rebuild with the reference rows kept in the repository, or in an archive."""

from collections.abc import Callable, Iterator
from pathlib import Path

import pandas as pd

from elmlab.analysis.results import StudyResults
from elmlab.common.archive import read_archive
from elmlab.common.csv_files import read_csv, write_csv
from elmlab.common.errors import InputError
from elmlab.common.files import reference_file

_CELL = ["dataset", "split", "method", "architecture"]
RUN_KEYS = [*_CELL, "repetition"]
_LEVEL = ["condition", "level"]
_OPTIONAL_KEYS = ["fold", *_LEVEL]
TOLERANCE = 1e-3  # of a cell's mean; docs/reproducibility.md has the measurement behind it
_NEARLY_SINGULAR = "sinc"  # On its one input, rounding can change the rank of a hidden layer.


def _measures(results: StudyResults) -> list[str]:
    metric = results.description.task.own_metric
    return [metric.column("train"), metric.column("test"), "members_kept", "n_hidden"]


def reference_rows(study: Path) -> pd.DataFrame:
    measures = _measures(StudyResults(study))
    runs = read_csv(study / "runs.csv").filter([*RUN_KEYS, *_OPTIONAL_KEYS, *measures])
    rounded = {name: runs[name].map(lambda value: "" if pd.isna(value) else f"{value:.7g}") for name in measures}
    return runs.assign(**rounded)


def write_reference(study: Path, folder: Path) -> None:
    write_csv(folder / f"{study.name}.csv", reference_rows(study))


def _cell_keys(rows: pd.DataFrame) -> list[str]:
    return [key for key in [*_CELL, *_LEVEL] if key in rows]


def differences(pairs: pd.DataFrame, measures: list[str], sensitive_methods: set[str]) -> Iterator[str]:
    """Yield a line for each measure whose mean or number of results differs from the reference's in a cell.

    A cell is one data set, kind of split, method, architecture and level. `pairs` has each measure of a run, and the
    same with the suffix _reference.
    """
    for cell, rows in pairs.groupby(_cell_keys(pairs)):
        dataset, _, method, *_ = cell
        for measure in measures:
            ours, theirs = rows[measure], rows[f"{measure}_reference"]
            name = f"{' '.join(filter(None, map(str, cell)))} {measure}"
            if (ours.isna() != theirs.isna()).any():
                yield f"{name}: {ours.count()} results, but {theirs.count()} in the reference"
                continue
            allowed = TOLERANCE * abs(theirs.mean())
            # Rounding can flip one comparison of a search, or a rank; that run is then a fresh draw.
            if (method in sensitive_methods or dataset == _NEARLY_SINGULAR) and len(rows) > 1:
                allowed += 3 * theirs.std() / len(rows)
            if abs(ours.mean() - theirs.mean()) > allowed:
                yield f"{name}: {ours.mean():.6g}, but {theirs.mean():.6g} in the reference (allowed {allowed:.2g})"


def verify(studies: list[Path], references: Path | None = None, say: Callable[[str], None] = print) -> None:
    """Compare the studies with their references, and raise an InputError if they differ or none has a reference.

    Only the repetitions that both have count, so a short rebuild can be checked too.
    """
    n_cells = n_differing = 0
    for study in studies:
        for job_file in study.glob("jobs/*/*.npz"):
            read_archive(job_file, "result")
        path = references / f"{study.name}.csv" if references else reference_file(study.name)
        if not (path and path.exists()):
            say(f"{study.name}: there is no reference.")
            continue
        results, reference = StudyResults(study), read_csv(path)
        keys = [key for key in [*RUN_KEYS, *_OPTIONAL_KEYS] if key in reference]
        if set(keys) - set(results.runs) or set(_LEVEL) & set(results.runs) - set(keys):
            say(f"{study.name}: the reference has other folds or conditions.")
            continue
        pairs = results.runs.merge(reference, on=keys, suffixes=("", "_reference"))
        sensitive = {label for label, facts in results.description.methods.items() if not facts.resists_rounding}
        found = list(differences(pairs, _measures(results), sensitive))
        n_compared, n_known = (len(rows.drop_duplicates(_cell_keys(rows))) for rows in (pairs, reference))
        say(
            f"{study.name}: {len(found)} differences in {n_compared} of the reference's {n_known} cells, "
            f"over {len(pairs)} of its {len(reference)} runs."
        )
        for line in found:
            say(f"  {study.name} {line}")
        n_cells, n_differing = n_cells + n_compared, n_differing + len(found)
    if n_differing or not n_cells:
        raise InputError(f"{n_differing} values differ from the reference." if n_cells else "Nothing has a reference.")
