"""Define what a fit keeps. Model files and pickles hold these keys, which therefore keep their spelling."""

from typing import Any, NotRequired, TypedDict

from elmlab.auto import Floats, Integers
from elmlab.auto.boosting.trees import BoostedTrees
from elmlab.auto.conformal import ConformalScores
from elmlab.auto.drift import Drift
from elmlab.auto.features import Features
from elmlab.auto.kernel.members import KernelMember
from elmlab.auto.kernel.variance import VarianceProcess
from elmlab.auto.linear import Trend
from elmlab.auto.logistic import LogisticMember
from elmlab.auto.losses import LossStage
from elmlab.auto.seen_cells import SeenCells
from elmlab.core import Array
from elmlab.core.calibration import Calibration


class RegressionModel(TypedDict):
    mean: float  # of the target, which the members see standardized
    unit: float  # the target's standard deviation
    never_negative: bool
    features: Features
    positions: Floats  # of the training rows, which are the centres of every kernel member
    codes: Integers
    members: list[Any]
    weights: Array
    cross_fitted: bool
    offsets: list[Array]  # for the levels of each text column
    correction: BoostedTrees | None
    trend: Trend | None  # if the target is linear, or nearly so
    log_spread: BoostedTrees
    typical_error: float  # in the target's units, as are the errors
    calibration: ConformalScores
    errors: Array
    # Older models lack these.
    floor: NotRequired[float]  # the least prediction, if the target is never negative
    variance: NotRequired[VarianceProcess | None]
    drift: NotRequired[Drift]  # The members were fitted to what it leaves of the target.
    seen_cells: NotRequired[SeenCells]  # if new rows are likely to repeat the inputs of training rows
    loss: NotRequired[LossStage]  # unless it is the squared error


class ClassModel(TypedDict):
    shares: Array  # of the classes among the training rows
    features: Features
    positions: Floats
    codes: Integers
    members: list[KernelMember]
    steps: list[BoostedTrees]  # the boosted trees; each entry is for the odds of one class against the rest
    stack: Calibration
    logistic: NotRequired[LogisticMember]  # Older models lack it, and its term in the stack.
    seen_cells: NotRequired[SeenCells]
