import errno
from pathlib import Path

import numpy as np
import pytest
import yaml
from pandas.testing import assert_frame_equal

from elmlab.study.config.loading import load_config
from elmlab.study.estimator_spec import EstimatorSpec

from jobs import planned, run_study, without_times
from reference import rmse

pytestmark = pytest.mark.usefixtures("in_tmp_path")
STUDY = """
studies:
  mine:
    datasets: [friedman1, diabetes]
    methods: [elm, linear_committee, regularized_committee, mean_committee]
    method_settings: {elm: {shared_members: 20}}
    n_hidden: 12
    repetitions: 3
"""


def study(top=(), **settings):
    config = yaml.safe_load(STUDY) | dict(top)
    config["studies"]["mine"] |= settings
    return config


def first_job(config):
    return next(iter(planned(config, "mine").jobs.values()))


def sampler_of(config):
    block = first_job(config)
    return block.job.sampler(block.inputs[0])


@pytest.mark.parametrize("n_hidden", [12, "auto"])
def test_rows_from_cached_members_equal_standalone_fits(n_hidden):
    config = study(datasets=["friedman1"], n_hidden=n_hidden, repetitions=2)
    runs = run_study(config)
    job = first_job(config).job
    for row in runs.itertuples():
        definition = load_config().settings.methods[row.method]
        arguments = definition.arguments | {"n_hidden": row.n_hidden}
        sample = sampler_of(config).sample(row.repetition)
        model = EstimatorSpec(definition.estimator, arguments).build(job.model_seed(row.repetition))
        if n_hidden == "auto" and row.method != "elm":
            assert row.n_hidden == runs.query("method == 'elm' and repetition == @row.repetition").n_hidden.item()
        model.fit(sample.train.X, sample.train.y)
        for X, y, error in [
            (sample.train.X, sample.train.y, row.rmse_train),
            (sample.test.X, sample.test.y, row.rmse_test),
        ]:
            assert error == pytest.approx(rmse(model.predict(X), y) * sample.units.target_unit, rel=1e-9)
        if row.method != "elm":
            assert row.members_kept == np.count_nonzero(model.weights_)


def test_numbers_do_not_depend_on_blocks_order_count_or_company():
    whole = without_times(run_study(study()))
    assert (whole.groupby(["dataset", "method"])["rmse_test"].nunique() == 3).all()
    methods = ["mean_committee", "regularized_committee", "linear_committee", "elm"]
    reordered = run_study(study({"block_size": 2}, datasets=["diabetes", "friedman1"], methods=methods))
    assert_frame_equal(without_times(reordered), whole, check_exact=True)
    fewer = without_times(run_study(study({"repetitions": 2}, methods=["linear_committee"])))
    expected = whole.query("repetition < 2 and method == 'linear_committee'").reset_index(drop=True)
    assert_frame_equal(fewer, expected, check_exact=True, check_dtype=False)


def test_scaling_scope_and_split_kind():
    run_study(study(repetitions=1))
    on_train, on_all = (sampler_of(study(scaling_scope=scope)).sample(0) for scope in ("train", "all"))
    assert (len(on_train.train.y), len(on_train.test.y)) == (400, 200)
    assert np.allclose(on_train.train.X.mean(axis=0), 0) and not np.allclose(on_all.train.X.mean(axis=0), 0)
    assert np.allclose(np.r_[on_all.train.y, on_all.test.y].std(), 1)
    for kind, same in [("fixed", True), ("resampled", False)]:
        sampler = sampler_of(study(split=kind))
        assert np.array_equal(sampler.sample(0).test.y, sampler.sample(1).test.y) == same


def test_an_estimators_error_is_a_status_but_a_full_disk_fails_the_job(monkeypatch):
    def fail_with(error):
        def fit(*_):
            raise error

        monkeypatch.setattr("elmlab.ELMRegressor.fit", fit)

    fail_with(OSError(errno.ENOSPC, "full"))
    config = study(methods=["elm", "mean_committee"], method_settings={})
    with pytest.raises(OSError, match="No space"):
        run_study(config)
    fail_with(ArithmeticError("no\nluck"))
    statuses = run_study(config).groupby("method")["status"].unique()
    assert list(statuses["elm"]) == ["failed: ArithmeticError: no luck"]
    assert list(statuses["mean_committee"]) == ["ok"]


def test_the_report_says_which_earlier_study_is_outdated():
    def report_after(target, **first):
        common = {"datasets": ["sinc"], "methods": ["ridge"], "repetitions": 2}
        run_study({"studies": {"first": common | first, "second": common}}, target, analyse=True)
        return Path("results/report.html").read_text()

    report_after("first")
    assert "outdated" not in report_after("second")
    assert "build the target first" in report_after("second", seed=5)
