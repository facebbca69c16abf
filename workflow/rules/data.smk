# Source files, and their typed tables.


wildcard_constraints:
    study="[A-Za-z][A-Za-z0-9_]*",


rule download:
    input:
        list(BUILD.downloads),


rule fetch:
    output:
        "data/raw/{file}",
    log:
        "logs/fetch/{file}.log",
    localrule: True
    conda:
        "../envs/elmlab.yaml"
    params:
        source=download_source,
    shell:
        "step download {output:q} {params.source:q} 2> {log:q}"


rule standardize:
    input:
        lambda wildcards: planned_table(wildcards).inputs,
    output:
        "data/processed/{table}.npz",
    log:
        "logs/standardize/{table}.log",
    localrule: True
    conda:
        "../envs/elmlab.yaml"
    params:
        source=lambda wildcards: json.dumps(planned_table(wildcards).source, sort_keys=True),
    shell:
        "step standardize {output:q} {params.source:q} 2> {log:q}"
