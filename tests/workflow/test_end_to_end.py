import subprocess
import sys
from pathlib import Path

import pandas as pd

from workflows import snakemake, snakemake_command

COLUMNS = [
    "dataset",
    "split",
    "method",
    "n_hidden",
    "repetition",
    "status",
    "rmse_train",
    "rmse_test",
    "fit_seconds",
    "members_kept",
]


def test_the_default_target_offline(tmp_path):
    folder = tmp_path / "with space"
    small = "studies={quickstart: {datasets: [sinc], n_hidden: [6, 10], methods: [elm, regularized_committee]}}"
    output = snakemake(folder, "--cores", "2", "--config", "repetitions=3", small)
    study = folder / "results" / "quickstart"
    runs = pd.read_csv(study / "runs.csv")
    assert list(runs.columns[: len(COLUMNS)]) == COLUMNS
    assert runs.groupby(["method", "n_hidden"]).size().tolist() == [3] * 4
    assert (runs["status"] == "ok").all() and runs["rmse_test"].between(0.1, 0.35).all()
    for kind, suffixes in [("tables", {".csv", ".md", ".tex"}), ("figures", {".pdf", ".png"})]:
        assert {path.suffix for path in (study / kind).glob("[!.]*")} == suffixes
    for text in (output.splitlines()[-3:], [(folder / "results" / "report.html").read_text()]):
        assert "committee was left out" in "".join(text) and "ELMLAB_MIRROR" in "".join(text)


def test_the_committee_study_on_real_data(tmp_path, mirror):
    small = "studies={committee: {datasets: [machine_cpu]}}"
    snakemake(tmp_path, "committee", "--cores", "2", "--config", "repetitions=3", f"mirror={mirror}", small)
    assert not (tmp_path / "results" / "quickstart").exists()
    tables = tmp_path / "results" / "committee" / "tables"
    sizes, errors = (pd.read_csv(tables / f"table{n}.csv").iloc[0] for n in (1, 2))
    assert sizes["Training rows"] == sizes["Paper's training"] == 139
    assert errors["Regularized, paper"] == 0.2666 and 0.1 < errors["Regularized"] < 1


def test_naming_a_study_without_data_is_an_error(tmp_path):
    message = snakemake(tmp_path, "committee", "--cores", "1", succeeds=False).splitlines()[-1]
    assert message.startswith("The study committee cannot be built") and "ELMLAB_MIRROR" in message


def test_a_config_mistake_is_one_line(tmp_path):
    output = snakemake(tmp_path, "--cores", "1", "--config", "repetitons=3", succeeds=False)
    assert output.splitlines()[-1] == "Config error at repetitons: unknown key; did you mean 'repetitions'?"
    assert "Traceback" not in output


def test_importing_the_library_loads_neither_snakemake_nor_matplotlib():
    code = "import sys; from elmlab import *; sys.exit('snakemake' in sys.modules or 'matplotlib' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0


def test_an_unknown_target_gets_the_nearest_one(tmp_path):
    output = snakemake(tmp_path, "comittee", "--cores", "1", succeeds=False)
    assert output.splitlines()[-1] == "Unknown target 'comittee'; did you mean 'committee'?"
    assert "Traceback" not in output


def test_the_target_docs_writes_the_pages_and_the_reference(tmp_path):
    study = "{datasets: [sinc], methods: [ridge], repetitions: 2}"
    (tmp_path / "config.yaml").write_text(f"default_studies: [mine]\nstudies: {{mine: {study}}}")
    snakemake(tmp_path, "docs", "--cores", "2")
    table = (tmp_path / "results/mine/tables/main_resampled.md").read_text()
    assert table in (tmp_path / "docs/results/mine.md").read_text()
    assert len(pd.read_csv(tmp_path / "data/reference/mine.csv")) == 2


def test_scripts_run_from_an_environment_whose_path_has_a_space(tmp_path):
    environment = tmp_path / "my env"
    environment.symlink_to(sys.prefix)
    python = environment / Path(sys.executable).relative_to(sys.prefix)
    small = "studies={quickstart: {datasets: [sinc], methods: [ridge]}}"
    _, *arguments = snakemake_command(tmp_path, "quickstart", "--until", "standardize", "-c1", "--config", small)
    subprocess.run([python, *arguments], check=True)
    assert list(tmp_path.glob("data/processed/sinc.*.npz"))


def test_a_file_target_follows_the_config_and_a_failed_plan_sets_the_report_aside(tmp_path):
    def build(methods, **options):
        (tmp_path / "config.yaml").write_text(f"studies: {{mine: {{datasets: [sinc], methods: {methods}}}}}")
        snakemake(tmp_path, "results/mine/runs.csv", "--cores", "2", "--config", "repetitions=2", **options)
        return set(pd.read_csv(tmp_path / "results/mine/runs.csv")["method"])

    assert build("[ridge]") == {"ridge"} and build("[elm]") == {"elm"}
    (tmp_path / "results/report.html").touch()
    build("[own], method_settings: {own: {estimator: no.such}}", succeeds=False)
    assert [path.name for path in tmp_path.glob("results/*.html")] == ["report.outdated.html"]
