"""Write the config that an archive holds, in which every path starts at the archive's folder."""

from pathlib import Path

import yaml

from elmlab.pipeline.table_plan import slug
from elmlab.study.config.loading import changed_methods
from elmlab.study.config.settings import ConfigSettings

METHODS_FOLDER = "methods"


def sent_config(settings: ConfigSettings, studies: list[str]) -> tuple[str, dict[str, Path]]:
    """Return the config of these studies as text, and the user's data files by their path in the archive."""
    methods = changed_methods(settings)
    sent_studies = {name: settings.studies[name].stated() for name in studies}
    used = {dataset for name in studies for dataset in settings.studies[name].datasets}
    mentioned = _texts([sent_studies, methods])  # A key such as except_on may name a data set that is not used.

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
        "method_paths": [METHODS_FOLDER],
        "datasets": datasets,
        "methods": methods,
        "studies": sent_studies,
    }
    text = yaml.safe_dump(config, sort_keys=False, default_flow_style=None, allow_unicode=True)
    return text, {in_archive: file for file, in_archive in packed.items()}


def _texts(value: object) -> set[object]:
    """Return all the keys and the plain values in a nest of mappings and lists."""
    if isinstance(value, dict):
        return _texts([*value, *value.values()])
    return set().union(*map(_texts, value)) if isinstance(value, list) else {value}
