"""Set how much work a fit does, and which parts take part in it."""

import math
from dataclasses import dataclass, replace

from elmlab.auto.losses import Loss


@dataclass(frozen=True)
class Recipe:
    """A recipe holds a fit's sizes and ingredients. The default sizes are those at an effort of 1.

    The ablation in `benchmarks/` leaves out one ingredient at a time.
    """

    members_a_scale: int = 2  # kernel members that learn from the target, and as many from its logarithm
    folds: int = 4  # on a small table there is a member for each fold instead
    steps: int = 100  # of Adam
    steps_a_fold: int = 52  # of Adam, for a member that is cross-fitted
    block_rows: int = 256  # that a step learns from
    leaf_rows: int = 1000  # the most that an expert has, if the rows are partitioned
    partitions: int = 2  # of each member
    boosting_rounds: int = 100  # at most

    loss: Loss | None = None  # None is the squared error.

    kernels: tuple[str, ...] = ("manhattan", "matern")
    scales: tuple[str, ...] = ("plain", "log")
    standardizes: bool = True  # If not, the metrics start from the inputs' own units.
    warps: bool = True  # A metric has a length for each bin of a feature.
    mixes: bool = True  # The Matérn metric mixes the features linearly.
    neighbourhoods: bool = True  # Some blocks are of neighbouring rows.
    cross_fits: bool = True  # on a small table
    tree_member: bool = True
    linear_member: bool = True
    corrects: bool = True  # The stack's residuals are fitted.

    def with_effort(self, effort: float, standardizes: bool) -> "Recipe":
        """Return the recipe scaled to an effort, half of which goes to the number of members and half to their size."""
        share = math.sqrt(effort)

        def scaled(size: int, power: float, least: int) -> int:
            return max(min(least, size), round(size * share**power))

        return replace(
            self,
            standardizes=standardizes,
            members_a_scale=scaled(self.members_a_scale, power=1, least=1),
            folds=scaled(self.folds, power=1, least=2),
            steps=scaled(self.steps, power=1 / 2, least=10),
            steps_a_fold=scaled(self.steps_a_fold, power=1, least=10),
            # A block's cost grows with the square of its rows, and so does a row's cost in a leaf.
            block_rows=scaled(self.block_rows, power=1 / 4, least=64),
            leaf_rows=scaled(self.leaf_rows, power=1 / 2, least=100),
            boosting_rounds=scaled(self.boosting_rounds, power=1, least=10),
        )
