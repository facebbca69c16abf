"""Write the results into the docs, and their rows into the reference."""

from pathlib import Path

from elmlab.analysis.docs import write_docs
from elmlab.analysis.reference import write_reference
from elmlab.common.logs import logged_step

with logged_step(snakemake.log[0]):
    write_docs([study for study in snakemake.params.studies if study != "quickstart"])
    for study in snakemake.params.studies:
        write_reference(Path("results", study), Path("data", "reference"))
