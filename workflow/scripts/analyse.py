"""Make a study's tables, figures and summary."""

from pathlib import Path

from elmlab.analysis.analysing import analyse
from elmlab.common.logs import logged_step
from elmlab.registry import report_extensions

with logged_step(snakemake.log[0]):
    analyse(Path(snakemake.output.summary).parent, report_extensions())
