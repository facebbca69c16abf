import os
import re
import subprocess
import sys
from pathlib import Path

import pandas as pd

from workflows import ROOT


def test_the_tutorials_commands(tmp_path):
    """With ELMLAB_TEST_BIN, it runs those of another environment: `make test-wheel` tests the wheel so."""
    script = "\n".join(re.findall(r"(?s)```sh\n(.*?)```", (ROOT / "docs" / "own-data.md").read_text()))
    programs = os.environ.get("ELMLAB_TEST_BIN") or Path(sys.executable).parent
    folder = tmp_path / "my work"
    folder.mkdir()
    environment = os.environ | {"PATH": f"{programs}{os.pathsep}{os.environ['PATH']}"}
    done = subprocess.run(["bash", "-ec", script], cwd=folder, env=environment, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr

    assert "Report: study/results/report.html" in done.stdout
    runs = pd.read_csv(folder / "study/results/compare/runs.csv")
    assert runs.groupby("method").size().to_dict() == {"elm": 5, "neighbours": 5, "ridge": 5}
    assert runs["rmse_test"].between(45, 70).all()
    assert re.findall(r"(?m)^fit +(\d+)$", done.stderr) == ["1"]
    assert len(pd.read_csv(folder / "predictions.csv")["prediction"].dropna()) == 442
