"""Write the results into the docs, and their rows into the reference."""

from pathlib import Path

from result_pages import write_docs

from elmlab.analysis.reference import write_reference
from elmlab.analysis.results import StudyResults
from elmlab.common.logs import logged_step
from elmlab.registry import report_extensions

with logged_step(snakemake.log[0]):
    for study in snakemake.params.studies:
        if paper := StudyResults(Path("results", study)).description.settings.paper:
            report_extensions()[paper].keep_reference(Path("results", study))
    write_docs([study for study in snakemake.params.studies if study != "quickstart"])
    for study in snakemake.params.studies:
        write_reference(Path("results", study), Path("data", "reference"))
