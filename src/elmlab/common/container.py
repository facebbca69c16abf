"""Write and read the container of models, tables and job results: a zip of `header.json` and arrays, with no pickle."""

import json
import math
import zipfile
import zlib
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

import numpy as np

from elmlab.common.errors import InputError
from elmlab.common.files import atomic

# That of a model also numbers the states in pickles, and that of a study is for study.json and summary.json.
FORMAT_VERSIONS = {"table": 1, "result": 1, "model": 4, "study": 2}
_HEADER = "header.json"
_SIGNATURE_BYTES = 72  # the zip's first entry, up to the name of the format
# Fitted numbers hardly compress, though indicators do. Only a file made to fill the memory passes both of these.
_MOST_COMPRESSION = 100
_HARMLESS_BYTES = 500 << 20
_ADVICE = {
    "table": "Delete it and run again.",
    "result": "Delete it and run again.",
    "model": "Restore it from a copy, or fit the model again.",
}
_DAMAGE = (zipfile.BadZipFile, zlib.error, KeyError, ValueError, TypeError, EOFError, RuntimeError, OSError)


def write_container(
    path: str | Path,
    kind: str,
    header: Mapping[str, Any],
    arrays: Mapping[str, np.ndarray],
    check: Callable[[Path], None] | None = None,
) -> None:
    """Write the file. If `check` raises an error for the written file, an earlier one at `path` stays."""
    header = {"format": f"elmlab-{kind}", "format_version": FORMAT_VERSIONS[kind], **header}
    with atomic(path) as temporary:
        with zipfile.ZipFile(temporary, "w") as archive:
            archive.writestr(zipfile.ZipInfo(_HEADER), json.dumps(header))
            for name, array in arrays.items():
                with archive.open(f"{name}.npy", "w", force_zip64=True) as stream:
                    np.lib.format.write_array(stream, np.asarray(array), version=(1, 0), allow_pickle=False)
        if check:
            check(temporary)


def starts_like_container(path: Path, kind: str) -> bool:
    """Return whether the file is a container of this kind or what damage has left of one, an empty file included."""
    with path.open("rb") as stream:
        start = stream.read(_SIGNATURE_BYTES)
    is_cut_short = len(start) < _SIGNATURE_BYTES and (not start or start.startswith(b"PK\x03\x04"))
    return is_cut_short or f'{{"format": "elmlab-{kind}"'.encode() in start


def looks_like_a_model(path: Path) -> bool:
    """Return whether a path that may name a model or a table names a model. An empty file counts as a table."""
    return path.is_file() and path.stat().st_size > 0 and starts_like_container(path, "model")


def _read_array(archive: zipfile.ZipFile, entry: zipfile.ZipInfo) -> np.ndarray:
    with archive.open(entry) as stream:
        np.lib.format.read_magic(stream)
        shape, _, dtype = np.lib.format.read_array_header_1_0(stream)
        if stream.tell() + math.prod(shape) * dtype.itemsize != entry.file_size:
            raise ValueError(f"{entry.filename} has the wrong size")
        stream.seek(0)
        return np.lib.format.read_array(stream, allow_pickle=False)


def check_unpacked_size(archive: zipfile.ZipFile, packed_bytes: int) -> None:
    if sum(entry.file_size for entry in archive.infolist()) > max(_MOST_COMPRESSION * packed_bytes, _HARMLESS_BYTES):
        raise ValueError("it unpacks to far more than its size")


def read_container(
    path: str | Path, kind: str, prefixes: str | tuple[str, ...] = ""
) -> tuple[dict[str, Any], dict[str, np.ndarray]]:
    """Return the header, and the arrays whose names have one of the prefixes. The zip's checksums catch damage."""
    with Path(path).open("rb") as stream:
        try:
            with zipfile.ZipFile(stream) as archive:
                check_unpacked_size(archive, Path(path).stat().st_size)
                header = json.loads(archive.read(_HEADER))
                if header["format"] != f"elmlab-{kind}":
                    raise ValueError(f"its format is {header['format']!r}")
                if header["format_version"] > FORMAT_VERSIONS[kind]:
                    raise InputError(
                        f"{path} has format version {header['format_version']}, newer than this elmlab reads "
                        f"({FORMAT_VERSIONS[kind]}). Upgrade elmlab."
                    )
                entries = [entry for entry in archive.infolist() if entry.filename != _HEADER]
                wanted = [entry for entry in entries if entry.filename.startswith(prefixes)]
                return header, {entry.filename.removesuffix(".npy"): _read_array(archive, entry) for entry in wanted}
        except InputError:
            raise
        except _DAMAGE as error:
            raise InputError(
                f"{path} is damaged, or is not an elmlab {kind} file ({error}). {_ADVICE[kind]}"
            ) from error
