# Blocks of repetitions. One block is one job.
# Each kind of job runs under its own name, so that logs and --set-resources can tell them apart.

for kind in job_kinds(plan_extensions()):

    rule:
        name:
            kind
        input:
            # Their content is in the job's file name, so their times say nothing.
            lambda wildcards: ancient(planned_job(wildcards).inputs),
        output:
            "results/{study}/jobs/{kind}/{job}.npz",
        log:
            "logs/{study}/{kind}/{job}.log",
        wildcard_constraints:
            kind=kind,
        group:
            lambda wildcards: "short" if planned_job(wildcards).is_short else None
        conda:
            workflow_file("envs/elmlab.yaml")
        resources:
            mem_mb=job_request("memory_mb"),
            runtime=job_request("minutes"),
        params:
            job=lambda wildcards: planned_job(wildcards).job,
            method_paths=lambda wildcards: CONFIG.settings.method_paths,
            can_get_more_memory=has_retries_on_a_cluster,
        script:
            workflow_file("scripts/fit.py")
