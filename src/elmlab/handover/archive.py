"""Pack studies into a zip file: their config, code, data, splits, results and references."""

import zipfile
from collections.abc import Iterator, Mapping
from importlib import metadata
from pathlib import Path
from typing import NamedTuple

import pandas as pd
import yaml

from elmlab.analysis.reference import reference_rows
from elmlab.analysis.summary import Summary
from elmlab.common.csv_files import csv_text
from elmlab.common.files import REFERENCES, atomic, file_sha256
from elmlab.data.dataset import Dataset
from elmlab.data.sources import Source, raw_path
from elmlab.handover.citations import bibtex
from elmlab.pipeline.fingerprints import imported_packages, users_files
from elmlab.pipeline.plan import StudyPlan
from elmlab.pipeline.runtime.lifecycle import ARCHIVE, REPORT
from elmlab.pipeline.table_plan import slug
from elmlab.study.conditions import TRAIN_SHARE
from elmlab.study.config.loading import changed_methods
from elmlab.study.config.settings import ConfigSettings
from elmlab.study.description import StudyDescription
from elmlab.study.protocol import Protocol
from elmlab.study.samples import Sampler

_METHODS_FOLDER = "methods"  # for the sender's code. The config puts it on the import path.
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
    """What the archive needs to know of a study's plan."""

    name: str
    splits: list[tuple[str, Protocol, int]]  # each data set's label and protocol, with its number of runs
    table_paths: dict[str, str]
    sources: dict[str, Source]
    import_paths: set[str]

    @classmethod
    def of(cls, plan: StudyPlan) -> "SentStudy":
        study = plan.study
        # Of the conditions, only a share of the training rows changes which rows a split has.
        shares = [condition for condition in study.conditions if condition.name == TRAIN_SHARE]
        splits = []
        for label in study.datasets:
            for split in study.splits:
                for condition in [None, *shares]:
                    protocol = study.protocol(label, split, condition)
                    splits.append((label, protocol, plan.n_runs(label, protocol)))

        import_paths = {path for planned in plan.jobs.values() for path in planned.job.import_paths}
        return cls(study.name, splits, plan.table_paths, study.sources, import_paths)


def _keys_and_values(nest: object) -> set[object]:
    """Return all the keys and the plain values in a nest of mappings and lists."""
    if isinstance(nest, dict):
        return _keys_and_values([*nest.keys(), *nest.values()])
    if isinstance(nest, list):
        return {value for item in nest for value in _keys_and_values(item)}
    return {nest}


def _sent_config(settings: ConfigSettings, studies: list[str]) -> tuple[str, dict[str, Path]]:
    """Return the config of these studies as text, and the user's data files by their path in the archive.

    Every path in the config starts at the archive's folder.
    """
    methods = changed_methods(settings)
    sent_studies = {name: settings.studies[name].stated() for name in studies}
    used = {dataset for name in studies for dataset in settings.studies[name].datasets}
    # A key such as except_on may name a data set that is not used.
    mentioned = _keys_and_values([sent_studies, methods])

    datasets = {}
    packed: dict[Path, str] = {}
    for name, dataset in settings.datasets.items():
        if name not in mentioned:
            continue
        datasets[name] = dataset.stated()
        for key, path in dataset.source.files.items():
            file = Path(path)
            in_archive = f"datasets/{len(packed) + 1}-{slug(name)}/{file.name}"
            if name in used:
                in_archive = packed.setdefault(file, in_archive)
            datasets[name][key] = in_archive

    # The other top-level keys say how to run, and have no effect on the results.
    config = settings.model_dump(include={"seed", "repetitions"}, exclude_none=True) | {
        "default_studies": studies,
        "method_paths": [_METHODS_FOLDER],
        "datasets": datasets,
        "methods": methods,
        "studies": sent_studies,
    }
    text = yaml.safe_dump(config, sort_keys=False, default_flow_style=None, allow_unicode=True)
    return text, {in_archive: file for file, in_archive in packed.items()}


def _split_rows(dataset: Dataset, protocol: Protocol, n_runs: int) -> str:
    """Return the CSV that lists the training and the test rows of every run."""
    sampler = Sampler(dataset, protocol)
    lines = ["repetition,fold,is_test,row"]
    for run in range(n_runs):
        repetition, fold = divmod(run, protocol.n_folds or 1)
        train, test = sampler.rows(run)
        lines += [f"{repetition},{fold},0,{row}" for row in train.row_numbers.tolist()]
        lines += [f"{repetition},{fold},1,{row}" for row in test.row_numbers.tolist()]
    return "\n".join(lines) + "\n"


def _split_files(study: SentStudy) -> Iterator[tuple[str, str]]:
    """Yield the path in the archive and the text of each file of splits."""
    labels = list(study.table_paths)
    # Labels may differ only in what a file's name cannot hold, or in case. The files are then numbered.
    are_distinct = len({slug(label).lower() for label in labels}) == len(labels)
    for label, protocol, n_runs in study.splits:
        name = slug(label, protocol.split) if are_distinct else slug(labels.index(label) + 1, label, protocol.split)
        if protocol.condition:
            name += f".{TRAIN_SHARE}={protocol.condition.level:g}"
        dataset = Dataset.load(study.table_paths[label])
        yield f"splits/{study.name}/{name}.csv", _split_rows(dataset, protocol, n_runs)


def _checksum(source: Source) -> str:
    """Return the stated checksum of a download, or else that of the downloaded file, if it is there."""
    if source.sha256:
        return source.sha256
    path = Path(raw_path(source))
    return file_sha256(path) if path.exists() else ""


def _downloads(sources: Mapping[str, Source]) -> str:
    rows = [(name, source.url, _checksum(source)) for name, source in sources.items() if source.url]
    return csv_text(pd.DataFrame(rows, columns=["dataset", "url", "sha256"]))


def _requirements(descriptions: list[StudyDescription], import_paths: set[str]) -> str:
    """Pin elmlab and what the methods import. A version that a study recorded wins over the installed one."""
    distributions = metadata.packages_distributions()
    imported: set[str] = set()
    for path in import_paths:
        for module in imported_packages(path):
            imported.update(distributions.get(module, []))

    versions = {name: metadata.version(name) for name in ["elmlab", *sorted(imported)]}
    for description in descriptions:
        versions |= description.versions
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
    """Write the zip file from which someone else can fit these studies again, and verify them."""
    names = [study.name for study in studies]
    descriptions = [Summary.read(Path("results", name)).study for name in names]
    import_paths = {path for study in studies for path in study.import_paths}
    sources = {name: source for study in studies for name, source in study.sources.items()}

    config, files = _sent_config(settings, names)
    for import_path in import_paths:
        for relative_path, file in users_files(import_path).items():
            files[f"{_METHODS_FOLDER}/{relative_path}"] = file

    titles = "; ".join(description.settings.title for description in descriptions)
    texts = {
        "README.md": _README.format(titles=titles, studies=" ".join(names)),
        "config.yaml": config,
        "requirements.txt": _requirements(descriptions, import_paths),
        "downloads.csv": _downloads(sources),
        "references.bib": bibtex(descriptions),
    }
    for name in names:
        texts[f"{REFERENCES}/{name}.csv"] = csv_text(reference_rows(Path("results", name)))

    with atomic(ARCHIVE) as path, zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED, strict_timestamps=False) as archive:
        for in_archive, text in texts.items():
            archive.writestr(in_archive, text)
        for study in studies:
            for in_archive, text in _split_files(study):
                archive.writestr(in_archive, text)
        for in_archive, file in [*sorted(files.items()), *_result_files(names)]:
            archive.write(file, in_archive)
