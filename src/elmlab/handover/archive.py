"""Pack studies into a zip file: their config, code, data, splits, results and references."""

import zipfile
from collections.abc import Iterator, Mapping
from importlib import metadata
from itertools import chain
from pathlib import Path
from typing import NamedTuple

import pandas as pd

from elmlab.analysis.reference import reference_rows
from elmlab.analysis.summary import Summary
from elmlab.common.csv_files import csv_text
from elmlab.common.files import REFERENCES, atomic, file_sha256
from elmlab.data.dataset import Dataset
from elmlab.data.sources import Source, raw_path
from elmlab.handover.citations import bibtex
from elmlab.handover.sent_config import METHODS_FOLDER, sent_config
from elmlab.pipeline.fingerprints import imported_packages, users_files
from elmlab.pipeline.plan import StudyPlan
from elmlab.pipeline.runtime.lifecycle import ARCHIVE, REPORT
from elmlab.pipeline.table_plan import slug
from elmlab.study.conditions import TRAIN_SHARE
from elmlab.study.config.settings import ConfigSettings
from elmlab.study.description import StudyDescription
from elmlab.study.protocol import Protocol
from elmlab.study.samples import Sampler

_README = """\
# {titles}

To fit everything again and compare it with the sender's results, run this here:

    pip install -r requirements.txt
    elmlab run {studies} verify

| Path | What it holds |
|---|---|
| `config.yaml` | The studies, and the sender's own methods and data sets |
| `methods/`, `datasets/` | The sender's own code and data files, if there are any |
| `downloads.csv` | The address and SHA-256 checksum of each data set that elmlab downloads |
| `requirements.txt` | The versions that gave the results. If pip cannot find elmlab, install it from its source. |
| `splits/` | The rows of each split, for use in another language |
| `sent_results/` | The sender's runs, tables, figures and report |
| `data/reference/` | The rows that `verify` compares with |
| `references.bib` | BibTeX entries for elmlab, the methods and the data sets |

A file in `splits/` has the columns `repetition`, `fold`, `is_test` and `row`. Repetitions and folds count from 0,
as in `runs.csv`. `row` counts the data file's rows from 1, without the header. With a given test file, a test row
counts in that file. Each `train_share` has a file of its own. The values that other conditions change are not listed.
"""


class SentStudy(NamedTuple):
    """This tuple holds what the archive needs to know of a study's plan."""

    name: str
    splits: list[tuple[str, Protocol, int]]  # each data set's label and protocol, with its number of runs
    table_paths: dict[str, str]
    sources: dict[str, Source]
    import_paths: set[str]

    @classmethod
    def of(cls, plan: StudyPlan) -> "SentStudy":
        study, splits = plan.study, []
        shares = [condition for condition in study.conditions if condition.name == TRAIN_SHARE]
        for label in study.datasets:
            for protocol in (study.protocol(label, split, c) for split in study.splits for c in [None, *shares]):
                splits.append((label, protocol, plan.n_runs(label, protocol)))
        import_paths = {path for planned in plan.jobs.values() for path in planned.job.import_paths}
        return cls(study.name, splits, plan.table_paths, study.sources, import_paths)


def _split_rows(dataset: Dataset, protocol: Protocol, n_runs: int) -> str:
    sampler, lines = Sampler(dataset, protocol), ["repetition,fold,is_test,row"]
    for run in range(n_runs):
        repetition, fold = divmod(run, protocol.n_folds or 1)
        for is_test, part in enumerate(sampler.rows(run)):
            lines += [f"{repetition},{fold},{is_test},{row}" for row in part.row_numbers.tolist()]
    return "\n".join(lines) + "\n"


def _split_files(study: SentStudy) -> Iterator[tuple[str, str]]:
    labels = list(study.table_paths)
    are_distinct = len({slug(label).lower() for label in labels}) == len(labels)
    for label, protocol, n_runs in study.splits:
        name = slug(label, protocol.split) if are_distinct else slug(labels.index(label) + 1, label, protocol.split)
        share = f".{TRAIN_SHARE}={protocol.condition.level:g}" if protocol.condition else ""
        rows = _split_rows(Dataset.load(study.table_paths[label]), protocol, n_runs)
        yield f"splits/{study.name}/{name}{share}.csv", rows


def _downloads(sources: Mapping[str, Source]) -> str:
    def checksum(source: Source) -> str:
        return source.sha256 or (file_sha256(path) if (path := Path(raw_path(source))).exists() else "")

    rows = [(name, source.url, checksum(source)) for name, source in sources.items() if source.url]
    return csv_text(pd.DataFrame(rows, columns=["dataset", "url", "sha256"]))


def _requirements(descriptions: list[StudyDescription], import_paths: set[str]) -> str:
    distributions = metadata.packages_distributions()
    imported = {
        name for path in import_paths for module in imported_packages(path) for name in distributions.get(module, [])
    }
    versions = {name: metadata.version(name) for name in ["elmlab", *sorted(imported)]}
    versions |= {name: version for study in descriptions for name, version in study.versions.items()}
    return "".join(f"{name}=={version}\n" for name, version in versions.items())


def _result_files(studies: list[str]) -> Iterator[tuple[str, Path]]:
    """Yield the results but for the jobs' own files. They go beside `results`, where a new run would replace them."""
    yield "sent_results/report.html", Path(REPORT)
    for study in studies:
        for pattern in ("runs.csv", "summary.json", "details/*", "tables/*", "figures/*"):
            for path in sorted(Path("results", study).glob(pattern)):
                if not path.name.startswith("."):
                    yield f"sent_results/{path.relative_to('results').as_posix()}", path


def write_archive(settings: ConfigSettings, studies: list[SentStudy]) -> None:
    names = [study.name for study in studies]
    descriptions = [Summary.read(Path("results", name)).study for name in names]
    import_paths = {path for study in studies for path in study.import_paths}
    config, files = sent_config(settings, names)
    files |= {f"{METHODS_FOLDER}/{place}": file for path in import_paths for place, file in users_files(path).items()}
    texts = {
        "README.md": _README.format(
            titles="; ".join(study.settings.title for study in descriptions), studies=" ".join(names)
        ),
        "config.yaml": config,
        "requirements.txt": _requirements(descriptions, import_paths),
        "downloads.csv": _downloads({name: source for study in studies for name, source in study.sources.items()}),
        "references.bib": bibtex(descriptions),
    } | {f"{REFERENCES}/{name}.csv": csv_text(reference_rows(Path("results", name))) for name in names}
    with atomic(ARCHIVE) as path, zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED, strict_timestamps=False) as archive:
        for place, text in chain(texts.items(), *map(_split_files, studies)):
            archive.writestr(place, text)
        for place, file in [*sorted(files.items()), *_result_files(names)]:
            archive.write(file, place)
