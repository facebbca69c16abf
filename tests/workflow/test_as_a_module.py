"""The rules as a Snakemake user meets them: listed, drawn, and used as a module."""

import re
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest

from reference import homes
from workflows import ROOT, run_shell, shell_blocks, snakemake

pytestmark = pytest.mark.usefixtures("in_tmp_path")
SMALL = {"datasets": ["sinc"], "methods": ["ridge"], "repetitions": 2}
CONFIG = {"default_studies": ["small"], "studies": {"small": SMALL, "other": SMALL | {"methods": ["mean_committee"]}}}


def with_module(uses, *arguments, directives="", config=CONFIG, before=""):
    """Return the output of a dry run of a user's workflow."""
    module = f"module elm:\n  snakefile: {str(ROOT / 'Snakefile')!r}\n  config: {config!r}\n  {directives}\n"
    Path("Snakefile").write_text(f"{before}{module}\n{uses}\n")
    Path("config.yaml").write_text("the_users_own_key: 1\n")
    command = [sys.executable, "-m", "snakemake", *arguments, "--dry-run"]
    return subprocess.run(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True).stdout


def counts(output):
    assert "dry-run" in output, output
    return {rule: int(n) for rule, n in re.findall(r"(?m)^(\w+) +(\d+)$", output)}


def test_a_module_plans_the_study_of_its_config():
    planned = counts(with_module("use rule * from elm"))
    assert (planned["fit"], planned["score"], planned["report"], planned["total"]) == (1, 1, 1, 9)


def test_its_rules_can_be_renamed_and_changed():
    uses = "use rule * from elm as elm_*\n\nuse rule fit from elm as elm_fit with:\n  resources: gpus=7"
    assert "gpus=7" in with_module(uses, "elm_small")
    planned = counts(with_module(uses, "elm_other"))
    assert planned["elm_combine"] == 1 and "elm_fit" not in planned


def test_a_users_rule_gets_any_study_and_its_own_files_are_left_alone():
    Path("data/raw").mkdir(parents=True)
    Path("data/raw/own.csv").touch()
    rule = "rule own:\n  input: 'results/other/runs.csv', 'data/raw/own.csv'\n  output: 'own.txt'\n  shell: 'true'"
    planned = counts(with_module(f"use rule * from elm\n\n{rule}", "own.txt"))
    assert planned.keys() >= {"own", "fit_members", "aggregate"} and planned.keys().isdisjoint({"fit", "report"})


def test_a_users_first_rule_stays_the_default_and_a_huge_study_that_it_needs_says_so():
    Path("t.csv").touch()
    huge = {"url": "https://data.invalid/t.csv", "target": "y", "rows": 2_000_000}
    study = {"datasets": ["huge"], "methods": ["ridge"]}
    config = {"mirror": ".", "datasets": {"huge": huge}, "studies": {"big": study}}
    first = "rule all:\n  input: 'results/big/runs.csv'\n\n"
    output = with_module("use rule * from elm as elm_*", config=config, before=first)
    assert "elm_report" not in counts(output) and "will store about 1.9 GB" in output


def test_a_prefix_is_refused_by_name():
    assert "cannot be moved by `prefix:`" in with_module("use rule * from elm", directives="prefix: 'elsewhere'")


def test_the_manuals_own_rule(tmp_path):
    [script] = shell_blocks("workflow.md")
    run_shell(script, tmp_path)
    runs = pd.read_csv("results/small/runs.csv")
    worst = pd.read_csv("worst.csv", index_col="method")["rmse_test"]
    assert worst.to_dict() == pytest.approx(runs.groupby("method")["rmse_test"].max().to_dict())
    assert "Nothing to be done" in run_shell("snakemake --cores 1 worst.csv 2>&1", tmp_path).stdout

    # Another config is noticed without Snakemake's records too.
    run_shell("rm -r .snakemake; sed -i 's/: 5}/: 3}/' Snakefile; snakemake --cores 1 worst.csv", tmp_path)
    assert len(pd.read_csv("results/small/runs.csv")) == 2 * 3


def test_every_rule_says_what_it_does(tmp_path):
    listed = [line for line in snakemake(tmp_path, "--list").splitlines() if not line.startswith("Using ")]
    assert all(re.fullmatch(r"\w+ \(.{20,}\)", line) for line in listed)
    assert {line.split()[0] for line in listed} >= {"download", "standardize", "fit", "score", "aggregate", "report"}


def test_the_manuals_picture_is_the_rule_graph(tmp_path, mirror):
    graph = snakemake(tmp_path, "--rulegraph", "--config", f"mirror={mirror}")
    names = dict(re.findall(r'(\d+)\[label = "(\w+)"', graph))
    edges = {(names[source], names[target]) for source, target in re.findall(r"(\d+) -> (\d+)", graph)}
    drawn = re.findall(r"<title>(\w+)&#45;&gt;(\w+)</title>", (ROOT / "docs/rule-graph.svg").read_text())
    assert set(drawn) == {edge for edge in edges if edge[1] != "all"}


def test_planning_writes_nothing(tmp_path):
    homes().to_csv("homes.csv", index=False)
    Path("config.yaml").write_text(
        "datasets: {homes: {path: homes.csv, target: price}}\nstudies: {mine: {datasets: [homes], methods: [elm]}}"
    )
    table = Path("results/mine/tables/main_resampled.md")
    table.parent.mkdir(parents=True)
    table.write_text("outdated")
    snakemake(tmp_path, str(table), "--dag")
    output = snakemake(tmp_path, "mine", "--dry-run")
    assert "dataset=homes, split=resampled, method=elm, architecture=auto, repetitions=0-" in output
    assert table.exists() and not Path("data").exists() and not Path(".snakemake/elmlab.lock").exists()


def test_a_study_may_have_the_name_of_a_step(tmp_path):
    Path("config.yaml").write_text(f"studies: {{score: {SMALL}}}")
    planned = counts(snakemake(tmp_path, "score", "--dry-run"))
    assert (planned["fit"], planned["study_score"]) == (1, 1)


@pytest.mark.parametrize(("arguments", "is_limited"), [([], False), (["--max-jobs-per-timespan", "50/1s"], True)])
def test_the_scheduler_has_a_rate_limit_only_if_the_user_sets_one(arguments, is_limited):
    own_rule = "rule own:\n  run: print('limited:', workflow.scheduler.job_rate_limiter is not None)"
    with_module(f"use rule * from elm\n\n{own_rule}", "own")
    command = [sys.executable, "-m", "snakemake", "own", "--cores", "1", "--force-use-threads", *arguments]
    assert f"limited: {is_limited}" in subprocess.check_output(command, text=True)
