"""Run a study's steps in this process, without Snakemake."""

import json
from pathlib import Path

import yaml

from elmlab import steps
from elmlab.common.csv_files import read_csv
from elmlab.pipeline.build import Build
from elmlab.study.config import load_config


def run_study(config, study="mine", analyse=False):
    """In the current folder. Returns the result rows."""
    build = Build(load_config(overrides=yaml.safe_load(config) if isinstance(config, str) else config), [study], [])
    plan = build.plans[study]
    for path, source in build.downloads.items():
        steps.download(path, json.dumps(source))
    for table in plan.tables.values():
        steps.standardize(table.path, json.dumps(table.source))
    for path, planned in plan.jobs.items():
        if not Path(path).exists():
            steps.run_job(path, planned.json, *planned.inputs)
    steps.record(plan.description_path, plan.description)
    steps.collect(f"{plan.folder}/runs.csv", plan.description_path, *plan.jobs)
    if analyse:
        steps.analyse(f"{plan.folder}/summary.json")
        steps.record(build.report_contents_path, build.report_contents)
        steps.report("results/report.html", build.report_contents_path)
    return read_csv(Path(plan.folder, "runs.csv"))


def without_times(runs):
    return runs.drop(columns=[name for name in runs if name.endswith("_seconds")]).reset_index(drop=True)
