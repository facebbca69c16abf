# Check the config, plan the jobs, and give the rules their input functions.

import atexit
import json
import os
import shlex
import sys
from pathlib import Path

from snakemake.cli import get_argument_parser

# In a checkout, the workflow runs the library that lies beside it.
SOURCE = Path(workflow.main_snakefile).resolve().parent / "src"
if SOURCE.is_dir():
    sys.path.insert(0, str(SOURCE))

from elmlab.common.errors import InputError
from elmlab.common.files import PROJECT, file_sha256
from elmlab.pipeline.build import REPORT, Build
from elmlab.study.config import load_config, local_config_files

RULE_NAMES = """all download fetch standardize fit fit_members fit_sinc combine sweep_widths sweep_l1_ratios describe_study collect
analyse list_report_contents report docs verify""".split()
USES_CONDA = any(method.name == "CONDA" for method in workflow.deployment_settings.deployment_method)


def requested_targets():
    """Snakemake tells a workflow its targets only after reading it: too late to say that data are missing."""
    if "snakemake" not in sys.argv[0]:
        return []
    arguments = get_argument_parser().parse_known_args()[0]
    on_a_cluster = [job.wildcards_dict.get("study") for job in arguments.target_jobs or []]
    return [*map(str, arguments.targets or []), *filter(None, on_a_cluster)]


def plan_build():
    try:
        checked = load_config(
            [*local_config_files(), *map(Path, workflow.config_settings.configfiles)], workflow.config_settings.config
        )
        environment = file_sha256(PROJECT / "workflow/envs/elmlab.yaml") if USES_CONDA else ""
        return checked, Build(checked, requested_targets(), RULE_NAMES, environment, Path(workflow.rundir))
    except InputError as error:
        sys.exit(str(error))


def define_step_command():
    """Rules call `step`. Paths of this machine stay out of the rules, so that moving the folder reruns nothing."""
    variables = {"ELMLAB_MIRROR": BUILD.mirror or "", "ELMLAB_METHOD_PATHS": os.pathsep.join(CONFIG["method_paths"])}
    if SOURCE.is_dir():
        variables["PYTHONPATH"] = os.pathsep.join(filter(None, [str(SOURCE), os.environ.get("PYTHONPATH")]))
    python = "python" if USES_CONDA else sys.executable
    command = shlex.join(["env", *(f"{k}={v}" for k, v in variables.items()), python, "-P", "-m", "elmlab.steps"])
    definition = f'set -euo pipefail; step() {{ {command} "$@"; }}; '
    shell.prefix(definition.replace("{", "{{").replace("}", "}}"))


CONFIG, BUILD = plan_build()
config.update(CONFIG)
define_step_command()
if BUILD.closing_message() and workflow.is_main_process:
    # Not `onsuccess`, which is silent when there was nothing to do.
    atexit.register(print, BUILD.closing_message(), file=sys.stderr)


def planned(index, path):
    if path not in index:
        raise WorkflowError(f"{path} is not part of the current config.")
    return index[path]


def download_source(wildcards):
    source = planned(BUILD.downloads, f"data/raw/{wildcards.file}")
    return json.dumps({key: source[key] for key in ("url", "sha256") if key in source})


def planned_table(wildcards):
    return planned(BUILD.tables, f"data/processed/{wildcards.table}.npz")


def planned_job(kind, wildcards):
    return planned(BUILD.jobs, f"results/{wildcards.study}/jobs/{kind}/{wildcards.job}.npz")


def job_inputs(kind):
    # Their content is in the job's file name, so their times say nothing.
    return lambda wildcards: ancient(planned_job(kind, wildcards).inputs)


def job_description(kind):
    return lambda wildcards: planned_job(kind, wildcards).json


def job_request(kind, resource):
    """A retry asks for twice as much."""
    return lambda wildcards, attempt: getattr(planned_job(kind, wildcards), resource) * 2 ** (attempt - 1)


def job_group(kind):
    return lambda wildcards: "short" if planned_job(kind, wildcards).is_short else None


def study_plan(wildcards):
    return planned(BUILD.plans, wildcards.study)


def captioned(kind):
    """Labels for `snakemake --report`, which are known only once the study has been analysed."""

    def labels(wildcards):
        summary = json.loads(Path("results", wildcards.study, "summary.json").read_text(encoding="utf-8"))
        item = next((item for item in summary[kind] if item["name"] == wildcards.name), {})
        return {"Title": item.get("title", wildcards.name.title()), "Caption": item.get("caption", "")}

    return labels
