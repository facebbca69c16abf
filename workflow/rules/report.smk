# The one page that shows everything that was built.


rule list_report_contents:
    output:
        "results/.report/contents.{digest}.json",
    log:
        "logs/list_report_contents.{digest}.log",
    localrule: True
    conda:
        "../envs/elmlab.yaml"
    params:
        contents=lambda wildcards: BUILD.report_contents,
    shell:
        "step record {output:q} {params.contents:q} 2> {log:q}"


rule report:
    input:
        contents=BUILD.report_contents_path,
        summaries=expand("results/{study}/summary.json", study=BUILD.plans),
    output:
        report(REPORT, caption="../report/report.rst", category="Report"),
    log:
        "logs/report.log",
    localrule: True
    conda:
        "../envs/elmlab.yaml"
    shell:
        "step report {output:q} {input.contents:q} 2> {log:q}"


# It declares no output, so that it always runs and Snakemake never deletes a tracked file.
rule docs:
    input:
        BUILD.files(),
    log:
        "logs/docs.log",
    localrule: True
    conda:
        "../envs/elmlab.yaml"
    params:
        studies=lambda wildcards: list(BUILD.plans),
    shell:
        "step docs {params.studies:q} 2> {log:q}"


rule verify:
    input:
        BUILD.files(),
    log:
        "logs/verify.log",
    localrule: True
    conda:
        "../envs/elmlab.yaml"
    params:
        studies=lambda wildcards: list(BUILD.plans),
    shell:
        "step verify {params.studies:q} 2> {log:q}"
