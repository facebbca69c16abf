"""Write the config that an archive holds, in which every path starts at the archive's folder."""

from pathlib import Path

import yaml

from elmlab.pipeline.table_plan import slug
from elmlab.study.config.files import Settings, read_settings

METHODS_FOLDER = "methods"
_TOP_LEVEL_KEYS = ("seed", "repetitions")  # The others say how to run, and have no effect on the results.


def sent_config(settings: Settings, studies: list[str]) -> tuple[str, dict[str, Path]]:
    """Return the config of these studies as text, and the user's data files by their place in the archive."""
    packaged = read_settings()["methods"]
    methods = {name: method for name, method in settings["methods"].items() if method != packaged.get(name)}
    sent = {name: settings["studies"][name] for name in studies}
    used, mentioned = {name for study in sent.values() for name in study["datasets"]}, _texts([sent, methods])
    datasets, places = {}, dict[Path, str]()
    for name, source in settings["datasets"].items():
        if name in mentioned:  # A key such as except_on may name one that these studies do not run on.
            datasets[name] = dict(source)
            for key in ("path", "test_path"):
                if key in source:
                    file, folder = Path(source[key]), f"datasets/{len(places) + 1}-{slug(name)}"
                    place = f"{folder}/{file.name}"
                    datasets[name][key] = places.setdefault(file, place) if name in used else place
    config = {key: settings[key] for key in _TOP_LEVEL_KEYS if key in settings} | {
        "default_studies": studies,
        "method_paths": [METHODS_FOLDER],
        "datasets": datasets,
        "methods": methods,
        "studies": sent,
    }
    text = yaml.safe_dump(config, sort_keys=False, default_flow_style=None, allow_unicode=True)
    return text, {place: file for file, place in places.items()}


def _texts(value: object) -> set[object]:
    """Return all the keys and the plain values in a nest of mappings and lists."""
    if isinstance(value, dict):
        return _texts([*value, *value.values()])
    return set().union(*map(_texts, value)) if isinstance(value, list) else {value}
