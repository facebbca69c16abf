"""Studies and estimators are tied by the declared hooks alone."""

import re

import elmlab
from elmlab import baselines
from elmlab.common.files import PACKAGE
from elmlab.study.hooks import StagedCommittee, StudyHooks

DECLARED = {
    name
    for protocol in (StudyHooks, StagedCommittee)
    for name in [*protocol.__annotations__, *vars(protocol)]
    if re.match("_(?!_|is_|abc_)", name)
}
SCIKIT_LEARNS = {"_parameter_constraints", "_validate_params"}
PRIVATE_USE = re.compile(r"""(?:\b(?:model|committee|estimator|factory)|example\(\w*\))\.(_[a-z]\w*)|"(_[a-z]\w*)\"""")


def test_a_study_uses_exactly_the_declared_hooks():
    sources = [path for folder in ("study", "pipeline", "papers") for path in (PACKAGE / folder).rglob("*.py")]
    used = {"".join(match) for path in sources for match in PRIVATE_USE.findall(path.read_text())}
    assert used - SCIKIT_LEARNS == DECLARED


def test_some_estimator_answers_each_hook():
    classes = [baselines.NativeCatBoost, baselines.NaiveForecast, *(getattr(elmlab, name) for name in elmlab.__all__)]
    assert [name for name in DECLARED if not any(hasattr(cls, name) for cls in classes)] == []
