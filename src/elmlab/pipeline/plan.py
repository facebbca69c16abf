"""The jobs of a study, and the names of their files.

A file's name ends in a digest of all that decides its content, so what exists is current, with or without
Snakemake's metadata.
"""

import inspect
import json
import math
from dataclasses import asdict, dataclass, replace
from functools import cache
from typing import Any

from elmlab.common.files import PACKAGE, PROJECT, digest, file_sha256
from elmlab.data.sources import Source, catalogue
from elmlab.pipeline import costs
from elmlab.pipeline.fingerprints import NUMERICAL_PACKAGES, code_digest, estimator_digest, versions
from elmlab.pipeline.job import COMBINER_ARGUMENTS, COMMITTEE, ELM, PARETO, Job
from elmlab.pipeline.table_plan import DESCRIPTIVE, plan_table, slug
from elmlab.study.config import config_error
from elmlab.study.importing import load_class
from elmlab.study.study import Method, Study

_RUNNERS = {
    "fit": "fitting",
    "fit_members": "fitting",
    "fit_sinc": "fitting",
    "combine": "combining",
    "sweep_l1_ratios": "combining",
    "sweep_widths": "widths",
}
_SWEEP_REACH, _SWEEP_AT_LEAST = 1.25, 50


@dataclass(frozen=True)
class PlannedJob:
    job: Job
    path: str
    inputs: list[str]
    shape: costs.Shape

    @property
    def json(self) -> str:
        return json.dumps(asdict(self.job), sort_keys=True)

    @property
    def _seconds(self) -> float:
        return len(self.job.repetitions) * costs.repetition_seconds(self.job, self.shape)

    @property
    def is_short(self) -> bool:
        """Whether a cluster would spend as long on scheduling it as on running it."""
        return self._seconds < 7

    @property
    def minutes(self) -> int:
        """Allows for a processor five times as slow, and a cold start."""
        return 2 + math.ceil(5 * self._seconds / 60)

    @property
    def memory_mb(self) -> int:
        return costs.memory_mb(self.job, self.shape)


def _full_arguments(method: Method) -> dict[str, Any]:
    """With defaults spelled out, so that two spellings of the same members share them."""
    parameters = inspect.signature(load_class(method.estimator)).parameters
    return {name: parameter.default for name, parameter in parameters.items()} | method.arguments


class StudyPlan:
    def __init__(self, study: Study, block_size: int | None = None, environment: str = "") -> None:
        self.study, self._block_size, self._environment = study, block_size, environment
        self._estimator_digest = cache(estimator_digest)
        self.folder = f"results/{study.name}"
        for method in study.methods:
            method.check()
        self.tables = {name: plan_table(name, source) for name, source in study.datasets.items()}
        self.jobs: dict[str, PlannedJob] = {}
        for dataset in study.datasets:
            for split, method, width in study.cells(dataset):
                self._add_method(dataset, split, method, width)
            if "width_sweep" in study.settings:
                self._add_width_sweep(dataset)
        if study.sinc_method:
            self._add_sinc_figure(study.sinc_method)

        self.warnings: list[str] = []
        self.description = json.dumps(self._describe())
        stamp = digest(self.description, sorted(self.jobs), _analysis_digest())
        self.description_path = f"{self.folder}/jobs/study.{stamp}.json"

    def _job(self, kind: str, dataset: str, split: str, **fields: Any) -> Job:
        repetitions = fields.pop("stop", self.study.settings["repetitions"])
        return Job(
            kind, dataset, self.tables[dataset].path, self.study.protocol(dataset, split), 0, repetitions, **fields
        )

    def _add_blocks(self, whole: Job, upstream: list[PlannedJob] | None = None) -> list[PlannedJob]:
        shape = self.tables[whole.dataset].shape
        size = self._block_size or (costs.LONGEST_BLOCK if upstream else costs.block_size(whole, shape))
        code = [
            code_digest(f"elmlab.pipeline.{_RUNNERS[whole.kind]}"),
            versions(*NUMERICAL_PACKAGES),
            self._environment,
        ]
        if _RUNNERS[whole.kind] == "fitting":
            code.append(self._estimator_digest(whole.estimator))
        if whole.n_hidden == "auto":
            code.append(code_digest("elmlab.pipeline.widths"))
        blocks = []
        for start in range(0, whole.stop, size):
            job = replace(whole, start=start, stop=min(start + size, whole.stop))
            inputs = [p.path for p in upstream if p.job.start in job.repetitions] if upstream else [job.table]
            name = slug(*job.keys().values(), f"{job.start}-{job.stop - 1}", digest(asdict(job), inputs, code))
            path = f"{self.folder}/jobs/{job.kind}/{name}.npz"
            blocks.append(self.jobs.setdefault(path, PlannedJob(job, path, inputs, shape)))
        return blocks

    def _add_method(self, dataset: str, split: str, method: Method, width: Any) -> None:
        keep = self.study.settings["save_predictions"]
        job = self._job("fit", dataset, split, method=method.label, estimator=method.estimator, n_hidden=width)
        job = replace(job, arguments=method.arguments, save_predictions=keep)
        if method.estimator != COMMITTEE and not method.shared_members:
            self._add_blocks(job)
            return

        arguments = _full_arguments(method)
        job = replace(job, n_hidden=width or arguments["n_hidden"])
        combiner = {name: arguments[name] for name in COMBINER_ARGUMENTS if name in arguments}
        members = {name: arguments[name] for name in ("activation", "ridge", "fit_intercept", "standardize")}
        members["n_members"] = method.shared_members or arguments["n_members"]
        if arguments["random_state"] is not None:
            members["random_state"] = arguments["random_state"]
        cached = self._add_blocks(replace(job, kind="fit_members", method="", estimator=COMMITTEE, arguments=members))
        self._add_blocks(replace(job, kind="combine", arguments=combiner), cached)
        sweep = self.study.settings.get("l1_ratio_sweep", {})
        if sweep.get("method") == method.label:
            if combiner.get("combiner") != "elastic_net":
                key = ["studies", self.study.name, "l1_ratio_sweep", "method"]
                raise config_error(key, f"{method.label!r} has no elastic net; did you mean 'regularized_committee'?")
            ratios = {"l1_ratios": sorted(sweep["values"]), "l1_ratio": combiner["l1_ratio"]}
            self._add_blocks(replace(job, kind="sweep_l1_ratios", arguments=ratios, save_predictions=False), cached)

    def _add_width_sweep(self, dataset: str) -> None:
        cells = self.study.cells(dataset)
        widths = [w for _, method, w in cells if isinstance(w, int) and method.estimator in (ELM, COMMITTEE)]
        widest = max(_SWEEP_AT_LEAST, math.ceil(_SWEEP_REACH * max(widths, default=0)))
        count = self.study.settings["width_sweep"]
        self._add_blocks(self._job("sweep_widths", dataset, "resampled", stop=count, arguments={"widest": widest}))

    def _add_sinc_figure(self, method: Method) -> None:
        """One fit on raw x, outside the study's rows."""
        method.check()
        table = self.tables.setdefault("sinc", plan_table("sinc", catalogue()["sinc"]))
        protocol = self.study.protocol("sinc", "fixed") | {"scaling": "none"}
        arguments, width = method.arguments | {"standardize": False}, self.study.settings["sinc_figure"]["n_hidden"]
        self._add_blocks(Job("fit_sinc", "sinc", table.path, protocol, 0, 1, method.label, PARETO, arguments, width))

    def _describe(self) -> dict[str, Any]:
        study = self.study
        datasets: dict[str, Any] = {}
        for name, source in study.datasets.items():
            table = self.tables[name]
            facts = {key: source[key] for key in DESCRIPTIVE if key in source}
            datasets[name] = {"title": name, **facts, "source": table.source, "table": table.path, "warnings": []}
            twins = [
                other for other in datasets if other != name and _same_data(self.tables[other].source, table.source)
            ]
            for twin in twins:
                places = [self.tables[one].source.get("path", one) for one in (twin, name)]
                self.warnings.append(
                    f"The data sets {twin!r} and {name!r} are the same file ({' and '.join(places)}), so tests across "
                    "data sets count it twice."
                )
                datasets[name]["warnings"].append(self.warnings[-1])
        return {
            "format_version": 1,
            "name": study.name,
            "settings": study.settings,
            "datasets": datasets,
            "methods": {m.label: {"estimator": m.estimator, "arguments": m.arguments} for m in study.methods},
            "versions": versions(*NUMERICAL_PACKAGES, "pandas", "matplotlib", "snakemake"),
        }


def _same_data(first: Source, second: Source) -> bool:
    identities = [(s.get("sha256") or s.get("url") or s["generator"], s.get("sheet")) for s in (first, second)]
    return identities[0] == identities[1]


def _analysis_digest() -> str:
    files = [*sorted((PACKAGE / "analysis").rglob("*.py")), PROJECT / "data" / "published.yaml"]
    return digest([file_sha256(path) for path in files], code_digest("elmlab.pipeline.collecting"))
