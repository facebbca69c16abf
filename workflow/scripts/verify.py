"""Compare the result rows with the reference."""

from pathlib import Path

from elmlab.analysis.reference import verify
from elmlab.common.files import PROJECT
from elmlab.common.logs import logged_step

with logged_step(snakemake.log[0]):
    verify([Path("results", study) for study in snakemake.params.studies], PROJECT / "data" / "reference")
