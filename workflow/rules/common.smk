# Check the config, plan the jobs, and give the rules their input functions.

import atexit
import os
import shlex
import sys
from contextlib import contextmanager
from functools import cache
from pathlib import Path


def search_first(variable, folder):
    """Put the folder first in a search path of the environment."""
    others = os.environ.get(variable)
    os.environ[variable] = f"{folder}{os.pathsep}{others}" if others else str(folder)


# In a checkout, the workflow and its scripts run the library that lies beside them.
SOURCE = Path(workflow.main_snakefile).resolve().parent / "src"
if SOURCE.is_dir():
    sys.path.insert(0, str(SOURCE))
    search_first("PYTHONPATH", SOURCE)

# Snakemake gives the shell this path unquoted to run a script, which fails in a folder with a space.
if shlex.quote(sys.executable) != sys.executable:
    search_first("PATH", os.path.dirname(sys.executable))
    sys.executable = os.path.basename(sys.executable)

from elmlab.common.start_up import collect_seldom, start_no_blas_threads

collect_seldom()
start_no_blas_threads()

from elmlab.analysis.summary import Summary
from elmlab.common.errors import InputError
from elmlab.common.files import PROJECT
from elmlab.common.logs import send
from elmlab.pipeline.runtime.locking import lock_folder
from elmlab.pipeline.build import Build, UnknownTarget, check_study_names, job_kinds
from elmlab.pipeline.conda import CondaEnvironment
from elmlab.pipeline.runtime.fork_server import start_fork_server
from elmlab.pipeline.runtime.lifecycle import (
    REPORT,
    announce_retries,
    end_jobs_on_sigterm,
    set_report_aside,
    shorten_file_lists,
    will_be_retried,
)
from elmlab.pipeline.single_tables import SingleTable
from elmlab.registry import plan_extensions
from elmlab.study.config.loading import load_config, local_config_files


@contextmanager
def one_line_errors():
    """Exit with the message of an error that the user can mend. Snakemake would bury it in a traceback."""
    try:
        yield
    except InputError as error:
        sys.exit(str(error))


with one_line_errors():
    config_files = local_config_files() + [Path(file) for file in workflow.config_settings.configfiles]
    CONFIG = load_config(config_files, workflow.config_settings.config)
config.update(CONFIG.settings.stated())
logger.addFilter(shorten_file_lists)


@cache
def build():
    """What the targets ask for. Snakemake knows them only after reading the rules, so only input functions call this."""
    targets = requested_targets()
    started_in = Path(workflow.rundir)
    uses_conda = any(method.name == "CONDA" for method in workflow.deployment_settings.deployment_method)
    environment = CondaEnvironment(PROJECT / "workflow/envs/elmlab.yaml") if uses_conda else None

    with one_line_errors():
        if is_starting_a_run():
            atexit.register(lock_folder(Path()).close)
            if workflow.local_exec and not uses_conda:
                sys.executable = start_fork_server()  # It is what Snakemake runs a script with.
        try:
            planned = Build(CONFIG, plan_extensions(), targets, rule_names(), environment, started_in=started_in)
        except InputError as error:
            if is_starting_a_run() and not isinstance(error, UnknownTarget):
                set_report_aside()
            raise

    if is_starting_a_run():
        for table in planned.single_tables.values():
            table.remove_if_outdated()
    if workflow.is_main_process:
        atexit.register(close, planned)  # Not `onsuccess`, which is silent when there was nothing to do.
    return planned


def requested_targets():
    """The command line's targets. A cluster's node is given a job instead, whose study stands for them."""
    targets = [str(target) for target in workflow.dag_settings.targets]
    for job in workflow.dag_settings.target_jobs:
        study = job.wildcards_dict.get("study")
        if study:
            targets.append(study)
    return targets


def close(planned):
    """Print the warnings, and tell the command that started the workflow what has been built."""
    message = planned.closing_message()
    if message:
        print(message, file=sys.stderr)
    studies = [] if "download" in workflow.dag_settings.targets else planned.current_studies()
    send(built={"studies": studies, "tables": list(planned.single_tables), "closing_message": message})


def is_starting_a_run():
    return workflow.execution_settings is not None and workflow.is_main_process and not workflow.dryrun


def on_start():
    end_jobs_on_sigterm()
    announce_retries(workflow.execution_settings.retries)
    if any(job.rule.name == "report" for job in workflow.dag.needrun_jobs()):
        set_report_aside()


def on_success():
    if not Path(REPORT).exists() or build().single_tables:
        return
    for path in Path("results").glob("*/summary.json"):
        study = path.parent.name
        if study in build().plans:
            summary = Summary.read(path.parent)
            if summary.n_failed:
                logger.warning(f"{study}: {summary.n_failed} of {summary.n_runs} runs failed.")
    logger.info(f"The report is {Path(REPORT).resolve()}")


def has_retries_on_a_cluster(wildcards):
    return workflow.remote_exec and will_be_retried(workflow.execution_settings.attempt)


def workflow_file(name):
    """A relative path would do, but Snakemake takes a brace in the project's folder for a placeholder."""
    return str(PROJECT / "workflow" / name).replace("{", "{{").replace("}", "}}")


def rule_names():
    return [rule.name for rule in workflow.rules]


def look_up(index, path):
    if path not in index:
        raise WorkflowError(f"{path} is not part of the current config.")
    return index[path]


def all_files(wildcards):
    return build().files()


def files_of(study):
    return lambda wildcards: build().files([study])


def built_studies(wildcards):
    return list(build().plans)


def sent_studies(wildcards):
    from elmlab.handover.archive import SentStudy  # Late, since it imports pandas.

    return [SentStudy.of(plan) for plan in build().plans.values()]


def download_source(wildcards):
    return look_up(build().downloads, f"data/raw/{wildcards.file}")


def planned_table(wildcards):
    return look_up(build().table_caches, f"data/processed/{wildcards.table}.npz")


def planned_job(wildcards):
    return look_up(build().jobs, f"results/{wildcards.study}/jobs/{wildcards.kind}/{wildcards.job}.npz")


def job_request(resource):
    return lambda wildcards, attempt: getattr(planned_job(wildcards), resource)(attempt)


def study_plan(wildcards):
    return look_up(build().plans, wildcards.study)


def single_table(wildcards):
    return SingleTable(study_plan(wildcards), wildcards.table)


def captioned(kind):
    """Labels for `snakemake --report`, which are known only once the study has been analysed."""

    def labels(wildcards):
        items = getattr(Summary.read(Path("results", wildcards.study)), kind)
        for item in items:
            if item.name == wildcards.name:
                return {"Title": item.title, "Caption": item.caption}
        return {"Title": wildcards.name.title(), "Caption": ""}

    return labels
