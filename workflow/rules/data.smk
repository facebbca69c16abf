# Source files, and their typed tables.


wildcard_constraints:
    study="[A-Za-z][A-Za-z0-9_]*",


rule download:
    input:
        lambda wildcards: list(build().downloads),


rule fetch:
    output:
        "data/raw/{file}",
    log:
        "logs/fetch/{file}.log",
    localrule: True
    conda:
        workflow_file("envs/elmlab.yaml")
    params:
        source=download_source,
        mirror=lambda wildcards: build().mirror,
    script:
        workflow_file("scripts/fetch.py")


rule standardize:
    input:
        lambda wildcards: planned_table(wildcards).inputs,
    output:
        "data/processed/{table}.npz",
    log:
        "logs/standardize/{table}.log",
    localrule: True
    conda:
        workflow_file("envs/elmlab.yaml")
    params:
        table=planned_table,
    script:
        workflow_file("scripts/standardize.py")
