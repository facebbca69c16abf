import errno
import os
import shutil
import signal
import subprocess
import time
from pathlib import Path

import pandas as pd
import pytest
import yaml
from pandas.testing import assert_frame_equal

from elmlab.common.files import atomic
from elmlab.data.sources import in_mirror

from jobs import planned, run_study, without_times
from workflows import snakemake, snakemake_command

CONFIG = """
block_size: 2
studies:
  mine: {datasets: [sinc], methods: [regularized_committee], n_hidden: 8, repetitions: 16}
"""
JOB_FILES = "results/mine/jobs/fit_members/sinc*.npz"


@pytest.mark.parametrize(("fault", "loses_its_records"), [(signal.SIGINT, True), (signal.SIGKILL, False)])
def test_a_killed_run_keeps_its_finished_jobs_and_its_numbers(in_tmp_path, fault, loses_its_records):
    """The remedy is that of docs/reproducibility.md: to run the same command again."""
    folder = in_tmp_path / "killed"
    folder.mkdir()
    (folder / "config.yaml").write_text(CONFIG)
    with Path("first.log").open("w") as log:
        command = snakemake_command(folder, "mine", "--cores", "1")
        # Started from a script, a process would inherit an ignored SIGINT.
        reset = {"start_new_session": True, "preexec_fn": lambda: signal.signal(signal.SIGINT, signal.SIG_DFL)}
        first = subprocess.Popen(command, stdout=log, stderr=log, **reset)
    try:
        deadline = time.monotonic() + 200
        while len(list(folder.glob(JOB_FILES))) < 2:
            assert first.poll() is None and time.monotonic() < deadline
            time.sleep(0.05)
    finally:
        os.killpg(first.pid, fault)
        first.wait(100)
    # The last job may have written its file before Snakemake recorded its end. It is then run again.
    *recorded, _ = sorted(folder.glob(JOB_FILES), key=lambda path: path.stat().st_mtime_ns)
    finished = {path: path.stat().st_mtime_ns for path in recorded}
    assert finished and not (folder / "results/mine/runs.csv").exists()

    if loses_its_records:
        shutil.rmtree(folder / ".snakemake")
    snakemake(folder, "mine", "--cores", "1")
    assert finished == {path: path.stat().st_mtime_ns for path in finished}
    run_study(yaml.safe_load(CONFIG) | {"block_size": 5})
    recovered, undisturbed = (pd.read_csv(place / "results/mine/runs.csv") for place in (folder, in_tmp_path))
    assert_frame_equal(without_times(recovered), without_times(undisturbed), check_exact=True)


def test_a_full_disk_leaves_the_old_file_and_no_other(tmp_path):
    (tmp_path / "out").write_text("old")
    with pytest.raises(OSError, match="full"), atomic(tmp_path / "out") as temporary:
        temporary.write_text("half")
        raise OSError(errno.ENOSPC, "full")
    assert {path.name: path.read_text() for path in tmp_path.iterdir()} == {"out": "old"}


def test_the_download_target_fetches_everything(tmp_path, mirror):
    snakemake(tmp_path, "download", "--cores", "2", "--config", f"mirror={mirror}")
    assert len(list(tmp_path.glob("data/raw/*"))) == 47 and not list(tmp_path.glob("results/*/runs.csv"))


def test_a_mirror_of_the_default_studies_is_enough_to_download(in_tmp_path, mirror):
    needed = planned({"mirror": str(mirror)}).downloads
    (in_tmp_path / "few").mkdir()
    for source in needed.values():
        for path in (path for copy in source.copies for path in in_mirror(copy, str(mirror))):
            shutil.copy(path, "few")
    build = planned({"mirror": "few"}, "download", rule_names=["download"])
    assert build.downloads == needed and "The study wide lacks files" in build.closing_message()
