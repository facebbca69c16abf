"""Hand the papers' extensions to the workflow, for planning and analysis. Only this module imports the papers.

The imports are late, so that planning loads no plotting library and the analysis loads no estimator.
"""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from elmlab.analysis.extension import ReportExtension
    from elmlab.pipeline.plan import PlanExtension


def plan_extensions() -> "dict[str, PlanExtension]":
    from elmlab.papers.committee import planning as committee
    from elmlab.papers.multiobjective import planning as multiobjective

    return {"committee": committee.EXTENSION, "multiobjective": multiobjective.EXTENSION}


def report_extensions() -> "dict[str, ReportExtension]":
    from elmlab.papers.committee import reporting as committee
    from elmlab.papers.multiobjective import reporting as multiobjective

    return {"committee": committee.EXTENSION, "multiobjective": multiobjective.EXTENSION}
