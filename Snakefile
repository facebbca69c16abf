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
        all_files,


# A target that names nothing else ends here, and planning it fails with the nearest name.
rule _unknown_target:
    input:
        all_files,
    output:
        "{name,[^/]+}",


with one_line_errors():
    check_study_names(CONFIG, rule_names())

for study in CONFIG.studies:

    rule:
        name:
            study
        input:
            files_of(study),


onstart:
    on_start()


onsuccess:
    on_success()
