"""An archive holds all that a co-author needs, and nothing of the sender's machine."""

import shutil
import subprocess
import zipfile
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

from elmlab.common.errors import InputError
from elmlab.data.sources import catalogue
from elmlab.handover.archive import _downloads

from jobs import planned
from workflows import run_shell

CONFIG = """
default_studies: [other]
method_paths: [../code]
datasets:
  prices: {{path: "{folder}/private/my prices.csv", target: y, credit: "R&D {{50%}} of #1_a"}}
  secret: {{path: secret.csv, target: y}}
methods:
  mine: {{estimator: tools.line.Line}}
studies:
  paper: {{datasets: [prices], methods: [mine, rvfl], n_hidden: 5, folds: 3, conditions: {{noise.shift: [0, 1]}}}}
  other: {{datasets: [secret], methods: [mine]}}
"""


@pytest.fixture(scope="module")
def received(tmp_path_factory):
    sender = tmp_path_factory.mktemp("sender")
    folder = tmp_path_factory.mktemp("co-author")
    files = {
        "work/config.yaml": CONFIG.format(folder=sender),
        "work/noise.py": "def shift(X, y, level, rng):\n    return X, y + level\n",
        "code/tools/__init__.py": "",
        "code/tools/base.py": "from sklearn.linear_model import LinearRegression\n",
        "code/tools/line.py": "from .base import LinearRegression as Line\n",
        "private/my prices.csv": pd.DataFrame(np.random.default_rng(0).normal(size=(60, 2)), columns=[*"xy"]).to_csv(
            index=False
        ),
    }
    for name, text in files.items():
        (sender / name).parent.mkdir(parents=True, exist_ok=True)
        (sender / name).write_text(text)
    assert "Archive: results/archive.zip" in run_shell("elmlab run paper archive", sender / "work").stdout
    with zipfile.ZipFile(sender / "work/results/archive.zip") as archive:
        assert not any(str(sender).encode() in archive.read(name) for name in archive.namelist())
        archive.extractall(folder)
    shutil.rmtree(sender)
    return folder


def test_it_verifies_elsewhere_and_a_changed_result_is_named(received):
    assert "secret" not in (received / "config.yaml").read_text()
    assert (
        "paper: 0 differences in 4 of the reference's 4 cells" in run_shell("elmlab run paper verify", received).stdout
    )
    path = received / "data/reference/paper.csv"
    reference = pd.read_csv(path, dtype={"architecture": str})
    reference.assign(rmse_test=reference["rmse_test"] * (1 + 0.1 * reference["level"])).to_csv(path, index=False)
    said = run_shell("! elmlab run paper verify", received).stdout
    assert "paper: 2 differences" in said and "noise.shift 1.0 rmse_test" in said


def test_the_splits_give_the_senders_errors_without_elmlab(received):
    x, y = pd.read_csv(next(received.glob("datasets/*/my prices.csv"))).to_numpy().T
    errors = []
    for _, rows in pd.read_csv(received / "splits/paper/prices.kfold.csv").groupby("fold"):
        train, test = (rows["row"][rows["is_test"] == is_test] - 1 for is_test in (0, 1))
        errors.append(np.sqrt(np.mean((np.polyval(np.polyfit(x[train], y[train], 1), x[test]) - y[test]) ** 2)))
    runs = pd.read_csv(received / "sent_results/paper/runs.csv")
    assert_allclose(errors, runs.query("method == 'mine' and level == 0")["rmse_test"])


@pytest.mark.skipif(not shutil.which("bibtex"), reason="LaTeX is not installed")
def test_the_references_and_the_tables_compile(received):
    tables = [rf"\input{{sent_results/paper/tables/{name}}}" for name in ("datasets", "condition_noise_shift_kfold")]
    (received / "p.tex").write_text(
        r"\documentclass{article}\usepackage{booktabs,graphicx}\usepackage[T1]{fontenc}\begin{document}"
        rf"{''.join(tables)}\nocite{{*}}\bibliographystyle{{plain}}\bibliography{{references}}\end{{document}}"
    )
    for command in ("pdflatex -halt-on-error p", "bibtex p", "pdflatex -halt-on-error p"):
        subprocess.run(command.split(), cwd=received, check=True, capture_output=True, stdin=subprocess.DEVNULL)
    cited = (received / "p.bbl").read_text()
    assert all(f"{{{key}}}" in cited for key in ("elmlab", "huang2006elm", "pao1994rvfl", "data:prices"))
    assert cited.count(r"\bibitem") == 4


def test_a_download_is_listed_with_its_address_and_checksum():
    source = catalogue()["boston"]
    assert _downloads({"boston": source}) == f"dataset,url,sha256\nboston,{source.url},{source.sha256}\n"


@pytest.mark.usefixtures("in_tmp_path")
def test_verify_says_before_any_fit_that_nothing_has_a_reference():
    config = {"default_studies": ["mine"], "studies": {"mine": {"datasets": ["sinc"], "methods": ["elm"]}}}
    with pytest.raises(InputError, match="Nothing has a reference: data/reference holds no rows of mine"):
        planned(config, "mine", "verify", rule_names=["verify"])
    assert not Path("results").exists()
