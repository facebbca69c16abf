"""Make one table, from only the jobs that it needs."""

from pathlib import Path
from tempfile import TemporaryDirectory

from elmlab.analysis.analysing import write_one_table
from elmlab.common.logs import logged_step
from elmlab.pipeline.collecting import collect
from elmlab.registry import report_extensions

with logged_step(snakemake.log[0]), TemporaryDirectory() as folder:
    collect(Path(snakemake.input.study), snakemake.input.jobs, snakemake.params.tables, Path(folder))
    write_one_table(Path(folder), report_extensions(), snakemake.wildcards.table, Path(snakemake.output[0]).parent)
