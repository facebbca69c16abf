"""Each exported class and function documents its arguments, and has an example that runs."""

import doctest
import inspect
import re

import pytest

import elmlab
from elmlab import baselines

BASELINES = [
    item
    for name, item in vars(baselines).items()
    if inspect.isclass(item) and item.__module__ == baselines.__name__ and not name.startswith("_")
]
EXPORTED = [*(getattr(elmlab, name) for name in elmlab.__all__), *BASELINES]
each_export = pytest.mark.parametrize("item", EXPORTED, ids=lambda item: item.__name__)


@each_export
def test_every_argument_is_documented(item):
    headings = re.findall(r"(?m)^\**(\w[\w, ]*?) : ", inspect.cleandoc(item.__doc__))
    documented = {name for heading in headings for name in heading.split(", ")}
    parameters = inspect.signature(item).parameters.values()
    assert {parameter.name for parameter in parameters if parameter.kind != parameter.VAR_KEYWORD} <= documented


@each_export
@pytest.mark.usefixtures("in_tmp_path")
def test_the_example_runs(item):
    test = doctest.DocTestParser().get_doctest(item.__doc__, {}, item.__name__, None, None)
    assert test.examples
    report = []
    failed, _ = doctest.DocTestRunner().run(test, out=report.append)
    assert not failed, "".join(report)
