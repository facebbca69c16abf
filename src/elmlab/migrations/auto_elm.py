"""Bring the arguments and the fitted members of a stored AutoELM to format 4."""

from typing import Any

from elmlab.auto.legacy import version_1

State = dict[str, Any]


def upgraded_regressor(state: State) -> State:
    later_arguments = {"n_jobs": None, "verbose": False, "loss": "squared_error", "quantile": None}
    return later_arguments | version_1.migrate(state)


def upgraded_classifier(state: State) -> State:
    return state
