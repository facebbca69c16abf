# Blocks of repetitions. One block is one job.


rule fit:
    input:
        job_inputs("fit"),
    output:
        "results/{study}/jobs/fit/{job}.npz",
    log:
        "logs/{study}/fit/{job}.log",
    group:
        job_group("fit")
    conda:
        "../envs/elmlab.yaml"
    resources:
        mem_mb=job_request("fit", "memory_mb"),
        runtime=job_request("fit", "minutes"),
    params:
        job=job_description("fit"),
    shell:
        "step run_job {output:q} {params.job:q} {input:q} 2> {log:q}"


use rule fit as fit_members with:
    input:
        job_inputs("fit_members"),
    output:
        "results/{study}/jobs/fit_members/{job}.npz",
    log:
        "logs/{study}/fit_members/{job}.log",
    group:
        job_group("fit_members")
    resources:
        mem_mb=job_request("fit_members", "memory_mb"),
        runtime=job_request("fit_members", "minutes"),
    params:
        job=job_description("fit_members"),


use rule fit as combine with:
    input:
        job_inputs("combine"),
    output:
        "results/{study}/jobs/combine/{job}.npz",
    log:
        "logs/{study}/combine/{job}.log",
    group:
        job_group("combine")
    resources:
        mem_mb=job_request("combine", "memory_mb"),
        runtime=job_request("combine", "minutes"),
    params:
        job=job_description("combine"),


use rule fit as sweep_widths with:
    input:
        job_inputs("sweep_widths"),
    output:
        "results/{study}/jobs/sweep_widths/{job}.npz",
    log:
        "logs/{study}/sweep_widths/{job}.log",
    group:
        job_group("sweep_widths")
    resources:
        mem_mb=job_request("sweep_widths", "memory_mb"),
        runtime=job_request("sweep_widths", "minutes"),
    params:
        job=job_description("sweep_widths"),


use rule fit as sweep_l1_ratios with:
    input:
        job_inputs("sweep_l1_ratios"),
    output:
        "results/{study}/jobs/sweep_l1_ratios/{job}.npz",
    log:
        "logs/{study}/sweep_l1_ratios/{job}.log",
    group:
        job_group("sweep_l1_ratios")
    resources:
        mem_mb=job_request("sweep_l1_ratios", "memory_mb"),
        runtime=job_request("sweep_l1_ratios", "minutes"),
    params:
        job=job_description("sweep_l1_ratios"),


use rule fit as fit_sinc with:
    input:
        job_inputs("fit_sinc"),
    output:
        "results/{study}/jobs/fit_sinc/{job}.npz",
    log:
        "logs/{study}/fit_sinc/{job}.log",
    group:
        job_group("fit_sinc")
    resources:
        mem_mb=job_request("fit_sinc", "memory_mb"),
        runtime=job_request("fit_sinc", "minutes"),
    params:
        job=job_description("fit_sinc"),
