# Rebuild the studies of config.yaml: data -> fits -> result rows -> tables and figures -> report.

from snakemake.utils import min_version

min_version("9.20")


report: "workflow/report/workflow.rst"


include: "workflow/rules/common.smk"
include: "workflow/rules/data.smk"
include: "workflow/rules/fit.smk"
include: "workflow/rules/analysis.smk"
include: "workflow/rules/report.smk"


rule all:
    default_target: True
    input:
        BUILD.files(),


for study in CONFIG["studies"]:

    rule:
        name:
            study
        input:
            BUILD.files([study]),


onsuccess:
    if Path(REPORT).exists():
        logger.info(f"The report is {Path(REPORT).resolve()}")
