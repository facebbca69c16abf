# The one page that shows everything that was built.


rule list_report_contents:
    output:
        "results/.report/contents.{digest}.json",
    log:
        "logs/list_report_contents.{digest}.log",
    localrule: True
    conda:
        workflow_file("envs/elmlab.yaml")
    params:
        content=lambda wildcards: build().report_contents,
    script:
        workflow_file("scripts/stamp.py")


rule report:
    input:
        contents=lambda wildcards: build().report_contents_path,
        summaries=lambda wildcards: expand("results/{study}/summary.json", study=build().plans),
    output:
        report(REPORT, caption="../report/report.rst", category="Report"),
    log:
        "logs/report.log",
    localrule: True
    conda:
        workflow_file("envs/elmlab.yaml")
    script:
        workflow_file("scripts/report.py")


# It declares no output, so that it always runs and Snakemake never deletes a tracked file.
rule docs:
    input:
        all_files,
    log:
        "logs/docs.log",
    localrule: True
    conda:
        workflow_file("envs/elmlab.yaml")
    params:
        studies=built_studies,
    script:
        workflow_file("scripts/docs.py")


rule verify:
    input:
        all_files,
    log:
        "logs/verify.log",
    localrule: True
    conda:
        workflow_file("envs/elmlab.yaml")
    params:
        studies=built_studies,
    script:
        workflow_file("scripts/verify.py")


rule archive:
    input:
        all_files,
    log:
        "logs/archive.log",
    localrule: True
    conda:
        workflow_file("envs/elmlab.yaml")
    params:
        settings=lambda wildcards: CONFIG.settings,
        studies=sent_studies,
    script:
        workflow_file("scripts/archive.py")
