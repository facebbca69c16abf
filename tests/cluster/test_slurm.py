import os
import re
import subprocess
from pathlib import Path

import pandas as pd
import pytest
import yaml
from pandas.testing import assert_frame_equal

from jobs import run_study, without_times
from reference import homes
from workflows import snakemake

pytestmark = pytest.mark.skipif(not os.environ.get("ELMLAB_TEST_SLURM"), reason="needs Slurm: make test-cluster")
CONFIG = """
datasets: {homes: {path: homes.csv, target: price}}
methods: {own: {estimator: own_method.Ridge}}
studies:
  mine: {datasets: [homes], methods: [regularized_committee, mean_committee, own], n_hidden: 12, repetitions: 4}
"""


def test_slurm_gives_the_rows_of_a_local_run(tmp_path, monkeypatch):
    for place in ("local", "cluster"):
        (tmp_path / place).mkdir()
        monkeypatch.chdir(tmp_path / place)
        homes().to_csv("homes.csv", index=False)
        Path("own_method.py").write_text("from sklearn.linear_model import Ridge\n")
        Path("config.yaml").write_text(CONFIG)
    impatient = ["--slurm-init-seconds-before-status-checks", "2", "--seconds-between-status-checks", "2"]
    output = snakemake(Path.cwd(), "mine", "--profile", "profiles/slurm", *impatient, timeout=400)
    on_cluster = pd.read_csv("results/mine/runs.csv")

    jobs = subprocess.check_output(["scontrol", "show", "jobs", "--oneliner"], text=True).splitlines()
    assert jobs and all("JobState=COMPLETED" in job for job in jobs)
    assert len(jobs) < len(list(Path("results/mine/jobs").glob("*/*.npz"))), "short jobs are grouped"
    assert re.search(r"localrule standardize", output)

    monkeypatch.chdir(tmp_path / "local")
    run_study(yaml.safe_load(CONFIG))
    assert (on_cluster["status"] == "ok").all()
    assert_frame_equal(without_times(on_cluster), without_times(pd.read_csv("results/mine/runs.csv")), check_exact=True)
