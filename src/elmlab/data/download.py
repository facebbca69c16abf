"""Obtain a source file: from the mirror first, then from its URL."""

import gzip
import shutil
import sys
import zlib
from pathlib import Path
from typing import Any

from elmlab.common.errors import InputError, naming
from elmlab.common.files import atomic
from elmlab.data.sources import Source, file_name, in_mirror, is_offline, supply_advice
from elmlab.io import limits

_COPIED_BLOCK_BYTES = 1 << 20  # The size is checked after each block, since a packed copy may unpack to any size.
_DOWNLOADED_BLOCK_BYTES = 1 << 14  # With pooch's own 1 kB, the progress bar would be updated needlessly often.


def obtain(source: Source, destination: Path, mirror: str | None, retries: int = 3, timeout: float = 30) -> None:
    """Copy the source's file from the mirror, or else download it.

    Nothing appears at `destination` unless it is whole and has the checksum of the source or of an alternative.
    """
    faults: list[str] = []
    mirrored = {file: copy.url for copy in source.copies for file in in_mirror(copy, mirror)}
    with atomic(destination) as temporary:
        for file, url in mirrored.items():
            fault = _take_copy(file, source, temporary, is_packed=file.name != file_name(url))
            if not fault:
                return
            faults.append(f"The mirror's {file} is damaged ({fault}).")
            print(faults[-1], file=sys.stderr)
            temporary.unlink(missing_ok=True)

        if is_offline():
            advice = "Replace it, or unset ELMLAB_OFFLINE." if faults else supply_advice([source], mirror)
            raise InputError(" ".join([*faults, advice]))

        for copy in source.copies:
            try:
                _download(copy, temporary, retries, timeout)
                return
            except InputError as error:
                faults.append(str(error))
                print(error, file=sys.stderr)
        raise InputError(" ".join(faults))


def _take_copy(copy: Path, source: Source, destination: Path, is_packed: bool) -> str | None:
    """Copy one of the mirror's files, and return what is wrong with it, if anything."""
    try:
        with gzip.open(copy) if is_packed else copy.open("rb") as stream, destination.open("wb") as out:
            while block := stream.read(_COPIED_BLOCK_BYTES):
                out.write(block)
                with naming(copy):
                    limits.check_size(out.tell())
    except (gzip.BadGzipFile, EOFError, zlib.error) as error:
        return str(error)
    return None if source.copy_in(destination) else "wrong checksum"


def _download(source: Source, destination: Path, retries: int, timeout: float) -> None:
    import pooch
    import requests
    from tqdm import tqdm

    url = source.url

    class TooLarge(Exception):  # Not a ValueError, which pooch would retry.
        pass

    class Progress(tqdm):
        def update(self, n: Any = 1) -> None:
            super().update(n)
            try:
                limits.check_size(max(self.n, self.total or 0))
            except InputError as error:
                raise TooLarge(error) from error

    def transfer(url: str, output: Any, fetcher: Any) -> None:
        # Standard output, because a job's standard error goes to its log.
        with Progress(total=1, desc=file_name(url), unit="B", unit_scale=True, file=sys.stdout) as progress:
            download = pooch.HTTPDownloader(progressbar=progress, timeout=timeout, chunk_size=_DOWNLOADED_BLOCK_BYTES)
            download(url, output, fetcher)

    pooch.get_logger().setLevel("WARNING")
    name = f"{destination.name}.download"
    fetcher = pooch.create(
        path=destination.parent,
        base_url="",
        registry={name: source.sha256 or None},
        urls={name: url},
        retry_if_failed=retries,
    )
    try:
        private = Path(fetcher.fetch(name, downloader=transfer))
        try:  # Pooch's file is for its owner alone; a copy gets the user's usual mode.
            shutil.copyfile(private, destination)
        finally:
            private.unlink()
    except TooLarge as error:
        raise InputError(f"{url}: {error}") from error
    except requests.RequestException as error:
        raise InputError(f"Could not download {url} in {retries + 1} tries: {error}") from error
    except ValueError as error:
        raise InputError(f"{url} does not have the expected checksum {source.sha256}.") from error
