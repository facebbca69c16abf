"""elmlab provides extreme learning machines for regression and classification."""

import sys
from importlib import import_module
from typing import TYPE_CHECKING, Any

from elmlab.migrations.moved_classes import MovedModules

sys.meta_path.append(MovedModules())

if TYPE_CHECKING:
    from elmlab.core.ensemble.elastic_net import elastic_net_path
    from elmlab.estimators.auto import AutoELMRegressor
    from elmlab.estimators.auto_classifier import AutoELMClassifier
    from elmlab.estimators.committee import ELMCommitteeRegressor
    from elmlab.estimators.deep import DeepRVFLRegressor
    from elmlab.estimators.elm import ELMRegressor
    from elmlab.estimators.elm_classifiers import ELMClassifier, ELMCommitteeClassifier, KernelELMClassifier
    from elmlab.estimators.evolutionary import EvolutionaryELMRegressor
    from elmlab.estimators.kernel import KernelELMRegressor
    from elmlab.estimators.levenberg_marquardt import LevenbergMarquardtRegressor
    from elmlab.estimators.pareto import ParetoELMRegressor
    from elmlab.estimators.pruned import PrunedELMRegressor
    from elmlab.io.read_table import read_table
    from elmlab.models.encoder import TableEncoder
    from elmlab.models.storing import load, save, to_onnx

__all__ = [
    "AutoELMClassifier",
    "AutoELMRegressor",
    "DeepRVFLRegressor",
    "ELMClassifier",
    "ELMCommitteeClassifier",
    "ELMCommitteeRegressor",
    "ELMRegressor",
    "EvolutionaryELMRegressor",
    "KernelELMClassifier",
    "KernelELMRegressor",
    "LevenbergMarquardtRegressor",
    "ParetoELMRegressor",
    "PrunedELMRegressor",
    "TableEncoder",
    "elastic_net_path",
    "load",
    "read_table",
    "save",
    "to_onnx",
]

# Loaded on first use: the command line and most workflow steps need no scikit-learn.
_HOMES = {
    "AutoELMRegressor": "estimators.auto",
    "EvolutionaryELMRegressor": "estimators.evolutionary",
    "LevenbergMarquardtRegressor": "estimators.levenberg_marquardt",
    "ParetoELMRegressor": "estimators.pareto",
    "ELMCommitteeRegressor": "estimators.committee",
    "ELMRegressor": "estimators.elm",
    "DeepRVFLRegressor": "estimators.deep",
    "KernelELMRegressor": "estimators.kernel",
    "PrunedELMRegressor": "estimators.pruned",
    "AutoELMClassifier": "estimators.auto_classifier",
    "ELMClassifier": "estimators.elm_classifiers",
    "ELMCommitteeClassifier": "estimators.elm_classifiers",
    "KernelELMClassifier": "estimators.elm_classifiers",
    "elastic_net_path": "core.ensemble.elastic_net",
    "TableEncoder": "models.encoder",
    "read_table": "io.read_table",
    "load": "models.storing",
    "save": "models.storing",
    "to_onnx": "models.storing",
}


def __getattr__(name: str) -> Any:
    if name == "__version__":
        return import_module("importlib.metadata").version("elmlab")
    if name in _HOMES:
        return getattr(import_module(f"elmlab.{_HOMES[name]}"), name)
    raise AttributeError(f"module 'elmlab' has no attribute {name!r}")


def __dir__() -> list[str]:
    return list(__all__)
