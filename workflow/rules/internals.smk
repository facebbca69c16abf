# All that touches Snakemake's `workflow` object: where the config and the targets come from, and what precedes the jobs.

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
SOURCE = Path(workflow.snakefile).resolve().parents[2] / "src"
if (SOURCE / "elmlab").is_dir():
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
from elmlab.common.addresses import without_secrets
from elmlab.common.errors import InputError
from elmlab.common.files import PROJECT
from elmlab.common.logs import send
from elmlab.pipeline.build import Build, UnknownTarget, check_study_names
from elmlab.pipeline.builds import Builds
from elmlab.pipeline.conda import CondaEnvironment
from elmlab.pipeline.disk_space import announce_size
from elmlab.pipeline.runtime.fork_server import start_fork_server
from elmlab.pipeline.runtime.lifecycle import (
    REPORT,
    announce_retries,
    end_jobs_on_sigterm,
    set_report_aside,
    shorten_file_lists,
    will_be_retried,
)
from elmlab.pipeline.runtime.locking import lock_folder
from elmlab.pipeline.single_tables import TABLE_TARGET
from elmlab.registry import plan_extensions
from elmlab.study.config.loading import load_config, local_config_files

TARGET_RULES = ("all", "download", "report", "verify", "archive", "docs")
DEFAULT_JOBS_A_SECOND = 100  # Snakemake's limit. Only a user who means it sets a lower one.
IS_A_MODULE = not workflow.modifier.is_main_snakefile()
HAS_EARLIER_RULES = workflow.default_target is not None  # of the workflow that uses this module
name_in_workflow = workflow.modifier.modify_rulename  # `use rule * from elm as elm_*` renames a module's rules.


@contextmanager
def one_line_errors():
    """Exit with the message of an error that the user can mend. Snakemake would bury it in a traceback."""
    try:
        yield
    except InputError as error:
        sys.exit(str(error))


def read_config():
    """Lay the working folder's config and the command line's over the packaged one; in a module, its `config:`."""
    if not IS_A_MODULE:
        files = local_config_files() + [Path(file) for file in workflow.config_settings.configfiles]
        return load_config(files, workflow.config_settings.config)
    if workflow.modifier.path_modifier.replace_prefix(REPORT) != REPORT:
        raise InputError("elmlab's files cannot be moved by `prefix:`. Use `workdir:` or -d to build elsewhere.")
    return load_config(overrides=config)


with one_line_errors():
    CONFIG = read_config()
    check_study_names(CONFIG, TARGET_RULES)
if not IS_A_MODULE:
    config.update(CONFIG.settings.stated())
logger.addFilter(shorten_file_lists)
sys.argv[:] = map(without_secrets, sys.argv)  # Snakemake logs its command line, with any address in --config.


@cache
def study_rules():
    """Return the name of each study's rule: its own, unless a step such as `score` has that."""
    taken = {rule.name for rule in workflow.rules}
    return {study: f"study_{study}" if name_in_workflow(study) in taken else study for study in CONFIG.studies}


def our_targets():
    """Return the targets that are elmlab's, under its own names, or None if a user's workflow asks for none of them."""
    names = {name_in_workflow(name): name for name in TARGET_RULES}
    names |= {name_in_workflow(rule): study for study, rule in study_rules().items()}
    given = [str(target) for target in workflow.dag_settings.targets]

    # A cluster's node is given a job instead, whose study stands for the targets.
    of_jobs = [job.wildcards_dict.get("study") for job in workflow.dag_settings.target_jobs]
    studies = [study for study in of_jobs if study in CONFIG.studies]
    if not IS_A_MODULE:
        return [names.get(target, target) for target in given] + studies

    if not given and not of_jobs:
        given = [workflow.default_target]
    ours = [names[target] for target in given if target in names]
    folders = tuple(f"results/{study}/" for study in CONFIG.studies)
    tables = [target for target in given if str(target).startswith(folders) and TABLE_TARGET.search(target)]
    return ours + tables + studies or None


def plan(targets, keeps_drafts):
    environment = CondaEnvironment(PROJECT / "workflow/envs/elmlab.yaml") if uses_conda() else None
    rule_names = [*TARGET_RULES, *(rule.name for rule in workflow.rules)]
    started_in = Path(workflow.rundir)
    return Build(CONFIG, plan_extensions(), targets, rule_names, environment, started_in, keeps_drafts)


@cache
def builds():
    """Return the plans. Snakemake knows its targets only once it has read the rules, so they are made on first use."""

    def plan_and_write_nothing(targets):
        with one_line_errors():
            return plan(targets, keeps_drafts=False)

    return Builds(plan_and_write_nothing, our_targets())


def uses_conda():
    return any(method.name == "CONDA" for method in workflow.deployment_settings.deployment_method)


@contextmanager
def report_set_aside_on_failure():
    try:
        yield
    except InputError as error:
        if not isinstance(error, UnknownTarget):
            set_report_aside()
        raise


def take_over_the_folder(runs_here):
    """Lock the folder and start the fork server, once for all the modules of a workflow."""
    if vars(workflow).get("elmlab_has_the_folder"):
        return
    workflow.elmlab_has_the_folder = True
    atexit.register(lock_folder(Path()).close)
    announce_retries(workflow.execution_settings.retries)
    # On macOS the system's libraries, such as the one that looks up a proxy, are unsafe in a fork.
    if runs_here and not uses_conda() and sys.platform == "linux":
        sys.executable = start_fork_server()  # It is what Snakemake runs a script with.


def lift_idle_rate_limit(runs_here):
    """Lift the limit on starting jobs, if it is one that cannot bind.

    Under a limit, each job that ends leaves a timer, which has all waiting jobs weighed again every second.
    """
    limit = workflow.scheduling_settings.max_jobs_per_timespan
    if limit is None or limit.max_jobs / limit.timespan < DEFAULT_JOBS_A_SECOND:
        return
    if runs_here or (workflow.resource_settings.nodes or sys.maxsize) <= limit.max_jobs:
        workflow.scheduling_settings.max_jobs_per_timespan = None


def prepare(executor):
    """Take over the folder and plan the targets, before Snakemake calls any input function."""
    is_dry_run = executor.dryrun_exec
    if not is_dry_run:
        take_over_the_folder(executor.local_exec)
        lift_idle_rate_limit(executor.local_exec)
    atexit.register(close)  # Not `onsuccess`, which is silent when there was nothing to do.

    targets = our_targets()
    if targets is None:
        return
    if is_dry_run:
        build = plan(targets, keeps_drafts=False)
    else:
        with report_set_aside_on_failure():
            build = plan(targets, keeps_drafts=True)
    builds().add(targets, build)


def force_outdated_results():
    """Snakemake keeps a file whose inputs are missing. Ours are named by their digests, so then it is outdated."""
    dag = workflow.dag
    rule_names = [name_in_workflow(name) for name in ("aggregate", "one_table")]
    kept = [job for job in dag.jobs if job.rule.name in rule_names and not dag.needrun(job)]
    outdated = [job for job in kept if not all(Path(path).exists() for path in [job.input.study, *job.input.jobs])]
    if outdated:
        dag.forcefiles.update(path for job in outdated for path in job.output)
        workflow.async_run(dag.update_needrun())


def say_if_huge():
    outputs = {path for job in workflow.dag.needrun_jobs() for path in job.output}
    jobs = {path: job for build in builds().planned for path, job in build.jobs.items() if path in outputs}
    notice = announce_size(jobs.values(), workflow.dryrun)
    if notice:
        logger.warning(notice)
        send(notice=notice)


def review_after(build_dag):
    def build_and_review():
        build_dag()
        force_outdated_results()
        with one_line_errors():
            say_if_huge()

    return build_and_review


def prepare_before(execute):
    """Snakemake's `onstart` comes after the input functions, and not at all in a module. So this precedes `execute`."""

    def prepare_and_execute(*, executor_plugin, **settings):
        if not IS_A_MODULE:
            workflow.dag_settings.targets = [study_rules().get(name, name) for name in workflow.dag_settings.targets]
        if workflow.is_main_process:
            with one_line_errors():
                prepare(executor_plugin.common_settings)
            workflow._build_dag = review_after(workflow._build_dag)
        return execute(executor_plugin=executor_plugin, **settings)

    return prepare_and_execute


workflow.execute = prepare_before(workflow.execute)


def close():
    """Print the warnings, and tell the command that started the workflow what has been built."""
    for build in builds().planned:
        message = build.closing_message()
        if message:
            print(message, file=sys.stderr)
        studies = [] if "download" in workflow.dag_settings.targets else build.current_studies()
        send(built={"studies": studies, "tables": list(build.single_tables), "closing_message": message})


def on_start():
    end_jobs_on_sigterm()
    if any(job.rule.name == "report" for job in workflow.dag.needrun_jobs()):
        set_report_aside()


def on_success():
    build = builds().requested
    if not Path(REPORT).exists() or build.single_tables:
        return
    for study in build.plans:
        if Path("results", study, "summary.json").exists():
            summary = Summary.read(Path("results", study))
            if summary.n_failed:
                logger.warning(f"{study}: {summary.n_failed} of {summary.n_runs} runs failed.")
    logger.info(f"The report is {Path(REPORT).resolve()}")


def has_retries_on_a_cluster(wildcards):
    return workflow.remote_exec and will_be_retried(workflow.execution_settings.attempt)
