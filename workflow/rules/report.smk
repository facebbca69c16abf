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
        REPORT,
    log:
        "logs/report.log",
    localrule: True
    conda:
        "../envs/elmlab.yaml"
    shell:
        "step report {output:q} {input.contents:q} 2> {log:q}"
