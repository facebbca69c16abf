"""The commands of docs/recipes.md and docs/classification.md."""

from pathlib import Path

import pandas as pd

from workflows import run_shell, shell_blocks


def test_from_a_new_method_to_a_papers_table(tmp_path):
    done = run_shell(shell_blocks("recipes.md")[0], tmp_path)
    results = tmp_path / "new_method/results/paper"
    runs = pd.read_csv(results / "runs.csv")
    assert len(runs) == 2 * 3 * 10 and (runs["status"] == "ok").all()
    assert len(pd.read_csv(results / "details/tuned.csv")) == 2 * 2 * 10
    assert r"\label{tab:paper:main_kfold}" in done.stdout and "Our smoother" in done.stdout
    assert (results / "tables/main_kfold_r2.tex").exists()

    terminal = done.stdout.partition("% Needs")[0]
    assert "Win / tie / loss" in terminal and terminal.endswith("Report: results/report.html\n")
    assert len((terminal + done.stderr.replace("\nBuilding", "")).splitlines()) < 40
    assert "localrule collect" in (tmp_path / "new_method/logs/workflow.log").read_text()


def test_one_claim_under_another_protocol(tmp_path, mirror):
    done = run_shell(shell_blocks("recipes.md")[1], tmp_path, ELMLAB_MIRROR=str(mirror))
    results = Path(tmp_path, "one_claim/results/committee")
    assert "The paper scales before splitting; this study does not" in done.stdout
    verdicts = pd.read_csv(results / "tables/verdicts.csv", index_col="Claim")
    gain = verdicts.loc["The gain over ELM is more than 15% on four named data sets"]
    assert gain["Verdict"].startswith("holds") and gain["Verdict"].endswith("(variant)")
    assert gain["Under the paper's protocol"] == "holds" and gain["Evidence"] != gain["Its evidence"]
    assert verdicts["Evidence"].iloc[1].startswith("Partial evidence, from 4 of the claim's 13 data sets")
    assert sorted(path.name for path in results.iterdir()) == ["jobs", "tables"]


def test_the_commands_of_the_page_on_classification(tmp_path):
    run_shell(shell_blocks("classification.md")[0], tmp_path)
    predicted, wines = (pd.read_csv(tmp_path / name) for name in ("predictions.csv", "wine.csv"))
    assert (predicted["prediction"] == wines["target"]).mean() > 0.95 and "probability_2" in predicted
