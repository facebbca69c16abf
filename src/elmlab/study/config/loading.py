"""Load the config files into a checked `Config`."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from elmlab.common.errors import check_names
from elmlab.data.sources import Source, catalogue
from elmlab.study.config.files import Settings, read_settings
from elmlab.study.config.method_definitions import MethodDefinitions
from elmlab.study.study import Study, declared_study


@dataclass(frozen=True)
class Config:
    studies: dict[str, Study]
    default_studies: list[str]
    methods: MethodDefinitions
    method_paths: list[str]
    mirror: str | None
    block_size: int | None
    repetitions: int | None  # in place of every study's own
    settings: Settings  # all of it as it was written, for display


def load_config(files: Iterable[Path] = (), overrides: Mapping[str, Any] | None = None) -> Config:
    settings = read_settings(files, overrides)
    check_names(["default_studies"], settings["default_studies"], settings["studies"])
    sources = catalogue() | {name: Source.of(entry) for name, entry in settings["datasets"].items()}
    return Config(
        studies={name: declared_study(name, settings, sources) for name in settings["studies"]},
        default_studies=settings["default_studies"],
        methods=MethodDefinitions(settings["methods"]),
        method_paths=settings["method_paths"],
        mirror=settings.get("mirror"),
        block_size=settings.get("block_size"),
        repetitions=settings.get("repetitions"),
        settings=settings,
    )
