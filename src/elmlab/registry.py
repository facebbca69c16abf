"""The one module that names the papers. The workflow hands what it finds here to the planner and the analysis.

The imports are late, so that planning loads no plotting library and analysing no estimator.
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
