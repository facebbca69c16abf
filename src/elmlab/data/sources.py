"""Describe where a data set comes from, and check whether it can be obtained."""

import os
import re
import threading
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path, PurePosixPath
from typing import Any
from urllib.parse import unquote, urlsplit

from elmlab.common.files import PROJECT, digest, file_sha256, read_yaml
from elmlab.common.mappings import from_keys
from elmlab.tables.options import ColumnName, ReadOptions

_PROBE_SECONDS = 6


@dataclass(frozen=True)
class Attribution:
    """An attribution is what the report says of a data set. It has no effect on the table."""

    title: str = ""
    credit: str = ""
    licence: str = ""
    note: str = ""


@dataclass(frozen=True, kw_only=True)
class Source:
    """A source is an entry of data/catalogue.yaml, or of the config's `datasets`. It has a path, url or generator."""

    path: str = ""
    url: str = ""
    generator: str = ""
    sha256: str = ""
    test_path: str = ""
    test_sheet: str | int | None = None
    test_sha256: str = ""
    target: ColumnName | list[ColumnName] = ""
    task: str | None = None  # None goes by the target's kind.
    drop: Sequence[ColumnName] = ()
    group: ColumnName | list[ColumnName] | None = None
    order_by: ColumnName | None = None
    order_is_input: bool | None = None  # None is false, with a warning.
    weight: ColumnName | None = None
    lags: int | None = None
    horizons: Sequence[int] = ()
    season: int | None = None
    known_in_advance: Sequence[ColumnName] = ()
    distinct_rows: bool | None = None
    rename: Mapping[str, str] = field(default_factory=dict)
    column_names: Sequence[str] = ()
    rows: int | None = None
    inputs: int | None = None
    reading: ReadOptions = field(default_factory=ReadOptions)
    attribution: Attribution = Attribution()
    alternatives: Sequence[Mapping[str, Any]] = ()  # other addresses, each with the keys in which its file differs

    @classmethod
    def of(cls, settings: Mapping[str, Any]) -> "Source":
        """Build a source from the flat keys of a config."""
        parts = {"reading": from_keys(ReadOptions, settings), "attribution": from_keys(Attribution, settings)}
        return from_keys(cls, {**settings, **parts})

    @property
    def targets(self) -> list[ColumnName]:
        return self.target if isinstance(self.target, list) else [self.target]

    @property
    def groups(self) -> list[ColumnName]:
        return self.group if isinstance(self.group, list) else [] if self.group is None else [self.group]

    @property
    def forecast_horizons(self) -> list[int]:
        """Return the horizons in order. The list is empty unless the source is a series with lags."""
        return sorted(set(self.horizons or [1])) if self.lags else []

    @property
    def copies(self) -> list["Source"]:
        """Return the source and its alternatives, in the order in which they are tried."""
        return [self, *(Source.of({**self.settings, **keys, "alternatives": ()}) for keys in self.alternatives)]

    def copy_in(self, path: Path) -> "Source | None":
        """Return the copy whose checksum the file has, or else one that declares no checksum, or None."""
        checksum = file_sha256(path)
        matching = (copy for wanted in (checksum, "") for copy in self.copies if copy.sha256 == wanted)
        return next(matching, None)

    @property
    def settings(self) -> dict[str, Any]:
        """Return the keys that decide the table, as a config spells them."""
        own = {key: value for key, value in vars(self).items() if key not in ("reading", "attribution")}
        return {key: value for key, value in (own | vars(self.reading)).items() if value not in (None, "", (), {})}


@cache
def catalogue() -> dict[str, Source]:
    return {name: Source.of(entry) for name, entry in read_yaml(PROJECT / "data" / "catalogue.yaml").items()}


def is_offline() -> bool:
    return os.environ.get("ELMLAB_OFFLINE", "").lower() not in ("", "0", "false", "no")


def find_mirror(configured: str | None = None, typed_in: Path = Path()) -> str | None:
    """Return the config's mirror, else ELMLAB_MIRROR, else None.

    A relative path starts where it was typed or, if it does not exist there, in the working directory.
    """
    if not (mirror := configured or os.environ.get("ELMLAB_MIRROR")):
        return None
    as_typed = typed_in / Path(mirror).expanduser()
    return str(as_typed.resolve()) if as_typed.exists() else mirror


def file_name(url: str) -> str:
    return PurePosixPath(unquote(urlsplit(url).path)).name or "data"


def raw_path(source: Source) -> str:
    """Return the path at which the download is kept. Two sources that differ never share a file."""
    name = re.sub(r"[^A-Za-z0-9._-]", "_", file_name(source.url))
    return f"data/raw/{(source.sha256 or digest(source.url))[:8]}-{name}"


def in_mirror(source: Source, mirror: str | None) -> list[Path]:
    name = file_name(source.url)
    candidates = [Path(mirror, name), Path(mirror, f"{name}.gz")] if mirror else []
    return [path for path in candidates if path.is_file()]


@cache
def _host_answers(scheme: str, host: str) -> bool:
    import requests

    answered = threading.Event()

    def ask() -> None:
        # Through the library that downloads, so that both know the same proxies and certificate authorities.
        with suppress(requests.RequestException):
            requests.head(f"{scheme}://{host}/", timeout=_PROBE_SECONDS)
            answered.set()

    thread = threading.Thread(target=ask, daemon=True)  # A name look-up obeys no time-out.
    thread.start()
    thread.join(_PROBE_SECONDS)
    return answered.is_set()


def is_obtainable(source: Source, mirror: str | None) -> bool:
    if not source.url or Path(raw_path(source)).exists() or any(in_mirror(copy, mirror) for copy in source.copies):
        return True
    return not is_offline() and any(_host_answers(*urlsplit(copy.url)[:2]) for copy in source.copies)


def supply_advice(sources: list[Source], mirror: str | None) -> str:
    names = ", ".join(file_name(source.url) for source in sources)
    where = f"not in the mirror {mirror}" if mirror else "no mirror is set"
    why = "ELMLAB_OFFLINE forbids downloads" if is_offline() else "the download site does not answer"
    return (
        f"Missing files: {names} ({where}, and {why}). Put them in a folder, plain or gzipped, and set "
        "ELMLAB_MIRROR to it, or run with network access. Their addresses are in data/catalogue.yaml or your config."
    )
