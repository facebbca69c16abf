# From a study's job files to its result rows, tables and figures.


rule describe_study:
    output:
        "results/{study}/jobs/study.{digest}.json",
    log:
        "logs/{study}/describe_study.{digest}.log",
    localrule: True
    conda:
        workflow_file("envs/elmlab.yaml")
    params:
        content=lambda wildcards: study_plan(wildcards).description.to_json(),
    script:
        workflow_file("scripts/stamp.py")


rule collect:
    input:
        study=lambda wildcards: study_plan(wildcards).description_path,
        jobs=lambda wildcards: sorted(study_plan(wildcards).jobs),
        tables=lambda wildcards: ancient(list(study_plan(wildcards).table_paths.values())),
    output:
        runs="results/{study}/runs.csv",
        details=directory("results/{study}/details"),
    log:
        "logs/{study}/collect.log",
    localrule: True
    conda:
        workflow_file("envs/elmlab.yaml")
    params:
        tables=lambda wildcards: study_plan(wildcards).table_paths,
    script:
        workflow_file("scripts/collect.py")


rule analyse:
    input:
        runs="results/{study}/runs.csv",
        details="results/{study}/details",
    output:
        summary="results/{study}/summary.json",
        tables=report(
            directory("results/{study}/tables"),
            patterns=["{name}.csv"],
            caption="../report/table.rst",
            category="{study}",
            subcategory="Tables",
            labels=captioned("tables"),
        ),
        figures=report(
            directory("results/{study}/figures"),
            patterns=["{name}.png"],
            caption="../report/figure.rst",
            category="{study}",
            subcategory="Figures",
            labels=captioned("figures"),
        ),
    log:
        "logs/{study}/analyse.log",
    localrule: True
    conda:
        workflow_file("envs/elmlab.yaml")
    script:
        workflow_file("scripts/analyse.py")


rule one_table:
    input:
        study=lambda wildcards: study_plan(wildcards).description_path,
        jobs=lambda wildcards: single_table(wildcards).job_paths,
        tables=lambda wildcards: ancient(list(study_plan(wildcards).table_paths.values())),
    output:
        multiext("results/{study}/tables/{table}", ".csv", ".md", ".tex"),
    log:
        "logs/{study}/one_table.{table}.log",
    localrule: True
    conda:
        workflow_file("envs/elmlab.yaml")
    params:
        tables=lambda wildcards: study_plan(wildcards).table_paths,
    script:
        workflow_file("scripts/one_table.py")
