import re

import pandas as pd

from workflows import run_shell, shell_blocks


def test_the_tutorials_commands(tmp_path):
    (folder := tmp_path / "my work").mkdir()
    done = run_shell("\n".join(shell_blocks("own-data.md")), folder)
    assert "Report: study/results/report.html" in done.stdout
    runs = pd.read_csv(folder / "study/results/compare/runs.csv")
    assert runs.groupby("method").size().to_dict() == {"elm": 5, "ridge": 5, "sparse_elm": 5}
    assert runs["rmse_test"].between(45, 70).all()
    assert re.findall(r"(?m)^fit +(\d+)$", (folder / "study/logs/workflow.log").read_text())[0] == "1"
    assert len(pd.read_csv(folder / "predictions.csv")["prediction"].dropna()) == 442
