"""Locate the project's files, and write outputs atomically."""

import glob
import hashlib
import json
import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

PACKAGE = Path(__file__).resolve().parents[1]
# A wheel carries the workflow inside the package; a checkout has it at the top.
PROJECT = PACKAGE / "_project" if (PACKAGE / "_project").is_dir() else PACKAGE.parents[1]
REFERENCES = "data/reference"


def _remove(path: Path) -> None:
    if path.is_dir():
        shutil.rmtree(path)
    else:
        path.unlink(missing_ok=True)


def _temporary_name(path: Path) -> Path:
    """Return a unique temporary name, because a job may outlive a killed Snakemake and still be writing."""
    return path.with_name(f".{path.name}.{os.urandom(4).hex()}.partial")


@contextmanager
def atomic(path: str | Path) -> Iterator[Path]:
    """Yield a temporary name for a file or folder, which becomes `path` only if the block succeeds."""
    path = Path(path)
    path.parent.mkdir(parents=True, exist_ok=True)
    for leftover in path.parent.glob(f".{glob.escape(path.name)}.*.partial"):
        _remove(leftover)
    temporary = _temporary_name(path)
    try:
        yield temporary
        if temporary.is_dir():
            _remove(path)
        else:
            with temporary.open("rb+") as stream:
                os.fsync(stream.fileno())
        temporary.replace(path)
    except OSError as error:
        if error.errno and error.filename in (None, str(temporary)):  # A full disk names no file.
            raise OSError(error.errno, os.strerror(error.errno), str(path)) from error
        raise
    finally:
        _remove(temporary)


def check_writable(path: Path) -> None:
    """Raise the OSError that writing to `path` would raise."""
    if not path.parent.exists():
        path.parent.mkdir(parents=True)
    probe = _temporary_name(path)
    probe.touch()
    probe.unlink()


def reference_file(study: str) -> Path | None:
    """Return the rows that `verify` compares a study with: the working folder's own, or else the packaged ones."""
    paths = (folder / REFERENCES / f"{study}.csv" for folder in (Path(), PROJECT))
    return next((path for path in paths if path.is_file()), None)


def write_text(path: str | Path, text: str) -> None:
    with atomic(path) as temporary:
        temporary.write_text(text, encoding="utf-8")


def replace_stamped(path: str | Path, text: str) -> None:
    """Write NAME.DIGEST.json and remove its forerunners, so that going back to an old config is noticed too."""
    path = Path(path)
    for earlier in path.parent.glob(f"{path.name.split('.')[0]}.*.json"):
        earlier.unlink()
    write_text(path, text)


def read_yaml(path: str | Path) -> Any:
    import yaml

    return yaml.load(Path(path).read_bytes(), getattr(yaml, "CSafeLoader", yaml.SafeLoader))


def file_sha256(path: str | Path) -> str:
    with Path(path).open("rb") as stream:
        return hashlib.file_digest(stream, "sha256").hexdigest()


def digest(*parts: Any) -> str:
    """Return a short hash of JSON-like values, whatever the order of their keys."""
    return hashlib.sha256(json.dumps(parts, sort_keys=True).encode()).hexdigest()[:16]
