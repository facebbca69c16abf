"""Obtain a source file: from the mirror first, then from its URL."""

import gzip
import sys
import zlib
from pathlib import Path
from typing import Any

from elmlab.common.errors import InputError, naming
from elmlab.common.files import atomic, file_sha256
from elmlab.data import limits
from elmlab.data.sources import Source, file_name, in_mirror, is_offline, supply_advice


def obtain(source: Source, destination: Path, mirror: str | None, retries: int = 3, timeout: float = 30) -> None:
    """Nothing appears at `destination` unless it is whole and has the source's checksum, if it gives one."""
    faults = []
    with atomic(destination) as temporary:
        for copy in in_mirror(source, mirror):
            if not (fault := _take_copy(copy, source, temporary)):
                return
            faults.append(f"The mirror's {copy} is damaged ({fault}).")
            print(faults[-1], file=sys.stderr)
            temporary.unlink(missing_ok=True)
        if is_offline():
            advice = "Replace it, or unset ELMLAB_OFFLINE." if faults else supply_advice([source], mirror)
            raise InputError(" ".join([*faults, advice]))
        _download(source, temporary, retries, timeout)


def _take_copy(copy: Path, source: Source, destination: Path) -> str | None:
    is_packed = copy.name != file_name(source.url)
    try:
        with gzip.open(copy) if is_packed else copy.open("rb") as stream, destination.open("wb") as out:
            while block := stream.read(1 << 20):
                out.write(block)
                with naming(copy):
                    limits.check_size(out.tell())
    except (gzip.BadGzipFile, EOFError, zlib.error) as error:
        return str(error)
    return "wrong checksum" if source.sha256 not in ("", file_sha256(destination)) else None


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
            pooch.HTTPDownloader(progressbar=progress, timeout=timeout, chunk_size=1 << 14)(url, output, fetcher)

    pooch.get_logger().setLevel("WARNING")
    name = destination.name
    fetcher = pooch.create(
        destination.parent, "", registry={name: source.sha256 or None}, urls={name: url}, retry_if_failed=retries
    )
    try:
        fetcher.fetch(name, downloader=transfer)
    except TooLarge as error:
        raise InputError(f"{url}: {error}") from error
    except requests.RequestException as error:
        raise InputError(f"Could not download {url} in {retries + 1} tries: {error}") from error
    except ValueError as error:
        raise InputError(f"{url} does not have the expected checksum {source.sha256}.") from error
