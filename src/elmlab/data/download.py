"""Obtain a source file: from the mirror first, then from its URL."""

import gzip
import shutil
import sys
import zlib
from pathlib import Path
from typing import Any

from elmlab.common.errors import InputError, naming
from elmlab.common.files import atomic
from elmlab.common.waiting import Bar, counting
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


class _TooLarge(Exception):
    """A download exceeds the size limit. This is no ValueError, which pooch would retry."""


class _Transfer:
    """What pooch takes for a progress bar. It moves ours, and ends a download that grows too large."""

    total = 0  # Pooch sets it to the size that the server announces, if any.

    def __init__(self, bar: Bar) -> None:
        self._bar = bar

    def update(self, n_bytes: int) -> None:
        self._bar.total = self.total
        self._bar.update(n_bytes)
        try:
            limits.check_size(max(self._bar.done, self.total))
        except InputError as error:
            raise _TooLarge(error) from error

    def reset(self) -> None:
        """Start again. Pooch counts whole chunks, so at the end it resets the count and gives the total."""
        if self.total:
            self._bar.done = 0

    def close(self) -> None:
        """Leave the bar to the block that opened it."""


def _download(source: Source, destination: Path, retries: int, timeout: float) -> None:
    import pooch
    import requests

    url = source.url

    def transfer(url: str, output: Any, fetcher: Any) -> None:
        # Standard output, because a job's standard error goes to its log.
        with counting(Bar(file_name(url), unit="bytes"), stream=sys.stdout) as bar:
            download = pooch.HTTPDownloader(
                progressbar=_Transfer(bar), timeout=timeout, chunk_size=_DOWNLOADED_BLOCK_BYTES
            )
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
    except _TooLarge as error:
        raise InputError(f"{url}: {error}") from error
    except requests.RequestException as error:
        raise InputError(f"Could not download {url} in {retries + 1} tries: {error}") from error
    except ValueError as error:
        raise InputError(f"{url} does not have the expected checksum {source.sha256}.") from error
