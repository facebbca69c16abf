import re

import numpy as np
import pandas as pd
from numpy.testing import assert_allclose

from workflows import ROOT, run_shell, shell_blocks


def test_the_tutorials_commands(tmp_path):
    (folder := tmp_path / "my work").mkdir()
    done = run_shell("\n".join(shell_blocks("own-data.md")), folder)
    assert "Report: study/results/report.html" in done.stdout
    runs = pd.read_csv(folder / "study/results/compare/runs.csv")
    assert runs.groupby("method").size().to_dict() == {"elm": 5, "ridge": 5, "sparse_elm": 5}
    assert runs["rmse_test"].between(45, 70).all()
    assert re.findall(r"(?m)^fit +(\d+)$", (folder / "study/logs/workflow.log").read_text())[0] == "1"
    assert re.search(r"elmlab fit patients.csv --target target --method (elm|ridge) --model patients.elm", done.stdout)


def test_from_a_file_to_intervals_in_python(tmp_path):
    python = "".join(re.findall(r"(?s)```python\n(.*?)```", (ROOT / "docs" / "models.md").read_text()))
    (tmp_path / "tutorial.py").write_text(f"{python}import numpy; numpy.save('bounds', bounds)")
    done = run_shell("\n".join([*shell_blocks("models.md"), "python tutorial.py"]), tmp_path)
    assert "Estimated error for 'target'" in done.stdout and "<img" in (tmp_path / "patients.html").read_text()
    predicted, new = pd.read_excel(tmp_path / "predictions.xlsx", engine="openpyxl"), pd.read_csv(tmp_path / "new.csv")
    assert predicted["id"].tolist() == new["id"].tolist()
    assert_allclose(np.load(tmp_path / "bounds.npy"), predicted[["lower", "upper"]])
    assert 0.8 < new["target"].between(predicted["lower"], predicted["upper"]).mean() < 0.98
