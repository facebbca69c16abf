# Blocks of repetitions. One block is one job.


rule fit:
    input:
        job_inputs("fit"),
    output:
        "results/{study}/jobs/fit/{job}.npz",
    log:
        "logs/{study}/fit/{job}.log",
    conda:
        "../envs/elmlab.yaml"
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
    params:
        job=job_description("fit_members"),


use rule fit as combine with:
    input:
        job_inputs("combine"),
    output:
        "results/{study}/jobs/combine/{job}.npz",
    log:
        "logs/{study}/combine/{job}.log",
    params:
        job=job_description("combine"),


use rule fit as sweep_widths with:
    input:
        job_inputs("sweep_widths"),
    output:
        "results/{study}/jobs/sweep_widths/{job}.npz",
    log:
        "logs/{study}/sweep_widths/{job}.log",
    params:
        job=job_description("sweep_widths"),


use rule fit as sweep_l1_ratios with:
    input:
        job_inputs("sweep_l1_ratios"),
    output:
        "results/{study}/jobs/sweep_l1_ratios/{job}.npz",
    log:
        "logs/{study}/sweep_l1_ratios/{job}.log",
    params:
        job=job_description("sweep_l1_ratios"),


use rule fit as fit_sinc with:
    input:
        job_inputs("fit_sinc"),
    output:
        "results/{study}/jobs/fit_sinc/{job}.npz",
    log:
        "logs/{study}/fit_sinc/{job}.log",
    params:
        job=job_description("fit_sinc"),
