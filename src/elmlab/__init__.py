"""elmlab provides extreme learning machines for regression and classification."""

import sys
from typing import Any

import lazy_loader

from elmlab.migrations.moved_classes import MovedModules

sys.meta_path.append(MovedModules())

# `__init__.pyi` lists the exports. Each is imported on first use, since the command and most steps of the workflow need
# no scikit-learn.
_load_export, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)


def __getattr__(name: str) -> Any:
    if name == "__version__":
        from importlib import metadata  # It is slow to import, and seldom needed.

        return metadata.version("elmlab")
    return _load_export(name)
