"""Obtain a source file, from the mirror or from its address."""

from pathlib import Path

from elmlab.common.logs import logged_step
from elmlab.data.download import obtain

with logged_step(snakemake.log[0]):
    obtain(snakemake.params.source, Path(snakemake.output[0]), snakemake.params.mirror)
