"""Parse and load the import paths by which a config names code."""

import re
import sys
from collections.abc import Iterable
from importlib import import_module
from pathlib import Path
from typing import Any


def add_method_paths(folders: Iterable[str]) -> None:
    """Append the folders to `sys.path`, so that a stray file beside the config cannot shadow an installed package."""
    for folder in folders:
        path = str(Path(folder).resolve())
        if path not in sys.path:
            sys.path.append(path)


def is_import_path(text: str) -> bool:
    return bool(re.fullmatch(r"\w+(\.\w+)+", text))


def split_path(path: str) -> tuple[str, str]:
    """Return the module and the name in `module.Name`."""
    module, _, name = path.rpartition(".")
    return module, name


def imported(path: str) -> Any:
    module, name = split_path(path)
    return getattr(import_module(module), name)
