import os
import re
import subprocess
from pathlib import Path

import pandas as pd
import pytest

from workflows import snakemake

pytestmark = pytest.mark.skipif(not os.environ.get("ELMLAB_TEST_SLURM"), reason="needs Slurm: make test-cluster")
METHOD = """
import os
import re
import subprocess
from sklearn.linear_model import Ridge

class Greedy(Ridge):
    def _warm_up(self):
        pass

    def fit(self, X, y):
        with open("attempts", "a") as file:
            print(os.environ["SLURM_JOB_ID"], file=file)
        raise MemoryError("never enough")
"""
CONFIG = """
methods: {greedy: {estimator: greedy.Greedy}}
studies: {mine: {datasets: [sinc], methods: [greedy], repetitions: 1}}
"""


def granted_megabytes(job):
    description = subprocess.check_output(["scontrol", "show", "job", job], text=True)
    return int(re.search(r"MinMemory\w+=(\d+)M", description)[1])


def test_lack_of_memory_is_retried_with_more_and_only_then_counted(in_tmp_path):
    Path("greedy.py").write_text(METHOD)
    Path("config.yaml").write_text(CONFIG)
    impatient = ["--slurm-init-seconds-before-status-checks", "2", "--seconds-between-status-checks", "2"]
    snakemake(Path.cwd(), "mine", "--profile", "profiles/slurm", "--retries", "1", *impatient, timeout=400)
    first, second = map(granted_megabytes, Path("attempts").read_text().split())
    assert second == 2 * first
    assert list(pd.read_csv("results/mine/runs.csv")["status"]) == ["failed: MemoryError: never enough"]
