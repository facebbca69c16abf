"""The package's exports, which the stub lists and which are imported on first use."""

import subprocess
import sys
from importlib import metadata

import pytest

import elmlab


def test_every_export_is_there_under_its_name():
    assert {"ELMRegressor", "elastic_net_path", "load"} <= set(elmlab.__all__)
    assert dir(elmlab) == elmlab.__all__
    for name in elmlab.__all__:
        assert getattr(elmlab, name).__name__ == name


def test_the_version_is_the_installed_one():
    assert elmlab.__version__ == metadata.version("elmlab")


def test_an_unknown_name_is_an_attribute_error():
    with pytest.raises(AttributeError, match="ELMRegresor"):
        _ = elmlab.ELMRegresor


def test_importing_the_package_imports_no_numerical_library():
    program = "import sys, elmlab; dir(elmlab); print(*sys.modules)"
    imported = subprocess.check_output([sys.executable, "-c", program], text=True).split()
    assert not {"numpy", "pandas", "sklearn", "numba"} & set(imported)
