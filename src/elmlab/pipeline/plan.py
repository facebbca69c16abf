"""Plan the jobs of a study, and name their files.

A file's name ends in a digest of all that decides its content, so what exists is current, with or without
Snakemake's metadata.
"""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, fields, replace
from functools import cache
from itertools import islice
from typing import Any

from elmlab.common.errors import InputError, config_error, naming
from elmlab.common.files import digest
from elmlab.data.sources import Source
from elmlab.evaluation.metrics import RMSE
from elmlab.evaluation.splits import ONLINE
from elmlab.pipeline.conda import CondaEnvironment
from elmlab.pipeline.costs import LONGEST_BLOCK, JobCost
from elmlab.pipeline.describing import describe
from elmlab.pipeline.fingerprints import NUMERICAL_PACKAGES, code_digest, estimator_digest, package_digest, versions
from elmlab.pipeline.job import Job
from elmlab.pipeline.jobs.combine import CombineJob, Combiner
from elmlab.pipeline.jobs.combine_rows import CombineRowsJob
from elmlab.pipeline.jobs.fit import FitJob
from elmlab.pipeline.jobs.members import COMMITTEE, MembersJob
from elmlab.pipeline.table_plan import PlannedTable, plan_table, slug
from elmlab.study import traits
from elmlab.study.config.limits import MAX_JOBS, check_jobs
from elmlab.study.estimator_spec import AUTOMATIC, EstimatorSpec
from elmlab.study.protocol import Protocol
from elmlab.study.study import Arm, Study

JOB_TYPES: tuple[type[Job], ...] = (FitJob, MembersJob, CombineJob, CombineRowsJob)
JobFilter = Callable[[Job], bool]


@dataclass(frozen=True)
class PlanExtension:
    """A paper adds these jobs, recorders and tables to the plan of any study that has its keys or its methods."""

    job_types: tuple[type[Job], ...]
    add_jobs: Callable[["StudyPlan"], None]
    recorders: Callable[[Job], tuple[Callable[..., None], ...]]  # for a job that gives result rows
    table_filters: Callable[["StudyPlan"], dict[str, JobFilter]]  # for each of its tables, the jobs that it shows


@dataclass(frozen=True)
class PlannedJob:
    job: Job
    path: str
    inputs: list[str]
    cost: JobCost

    @property
    def is_short(self) -> bool:
        """Return whether a cluster would spend longer on scheduling the job than on running it."""
        return self.cost.is_short(len(self.job.runs))

    def minutes(self, attempt: int) -> int:
        return self.cost.minutes(len(self.job.runs), attempt)

    def memory_mb(self, attempt: int) -> int:
        """Return the memory to ask a cluster for. Each retry asks for twice as much."""
        return self.cost.memory_mb * 2 ** (attempt - 1)


class StudyPlan:
    """A plan checks a study, and lists its tables and its jobs with the paths of their files."""

    def __init__(
        self,
        study: Study,
        extensions: Sequence[PlanExtension],
        block_size: int | None = None,
        conda: CondaEnvironment | None = None,
    ) -> None:
        self.study, self.extensions, self._block_size = study, extensions, block_size
        self._environment = conda.digest if conda else ""
        self._estimator_digest = cache(estimator_digest)
        self.folder = f"results/{study.name}"
        self.tables: dict[str, PlannedTable] = {}
        self.jobs: dict[str, PlannedJob] = {}
        for method in study.methods:
            method.check_import()
        self._check_size()
        for name, source in study.sources.items():
            labels = [label for label, dataset in study.datasets.items() if dataset.name == name]
            protocols = [study.protocol(label, split) for label in labels for split in study.splits]
            self.tables |= dict.fromkeys(labels, plan_table(name, source, protocols))
        study = self.study = self._for_its_task(study)
        for method in study.methods:
            method.check_import()
            if study.definitions.for_classes:
                method.check_classifies()
            if conda:
                conda.check(method.import_paths, [*method.key, "estimator"])
        self._check_metrics(conda)
        self._check_conditions(conda)
        for dataset in study.datasets:
            for arm in study.arms(dataset):
                self._add_arm(dataset, arm)
        for extension in extensions:
            extension.add_jobs(self)

        self.description = describe(study, {name: table.cache.source for name, table in self.tables.items()})
        stamp = digest(self.description.to_json(), sorted(self.jobs), package_digest())
        self.description_path = f"{self.folder}/jobs/study.{stamp}.json"

    def _for_its_task(self, study: Study) -> Study:
        with_classes = [label for label, table in self.tables.items() if table.has_classes]
        if with_classes and (others := [label for label in self.tables if label not in with_classes]):
            problem = (
                f"the target of {with_classes[0]} holds classes, and that of {others[0]} numbers; make two studies."
            )
            raise config_error(study.key("datasets"), problem)
        if with_classes and (key := self.study.settings.papers_key):
            raise config_error(study.key(key), "it is for regression, and the study's targets hold classes.")
        return study.for_classes() if with_classes else study

    def _check_metrics(self, conda: CondaEnvironment | None) -> None:
        key = self.study.key("metrics")
        try:
            metrics = self.study.common_protocol.listed_metrics
        except InputError as error:
            raise config_error(key, str(error)) from error
        if weighted := [name for name, source in self.study.sources.items() if source.weight is not None]:
            if unweighted := [metric.name for metric in metrics if not metric.takes_weights]:
                raise config_error(key, f"{unweighted[0]} takes no sample_weight, and {weighted[0]} has a `weight`.")
            if papers_key := self.study.settings.papers_key:
                raise config_error(self.study.key(papers_key), f"it does not go with the `weight` of {weighted[0]}.")
        if conda:
            conda.check([metric.path for metric in metrics], key)

    def _check_conditions(self, conda: CondaEnvironment | None) -> None:
        """Check each condition, and try it on the first run of each table that has been read."""
        study = self.study
        if study.conditions and (taken := self.study.settings.papers_key):
            raise config_error(study.key(taken), "it does not go with `conditions`; make two studies.")
        for condition in study.conditions:
            key = study.key("conditions", condition.name)
            try:
                condition.check(study.definitions.for_classes)
                for label, table in self.tables.items():
                    with naming(label):
                        table.try_first_run(study.protocol(label, study.splits[0], condition))
            except InputError as error:
                raise config_error(key, str(error)) from error
            if conda:
                conda.check(condition.import_paths, key)

    def _check_size(self) -> None:
        """Refuse a study that is too large before planning anything, judging by the fewest jobs that it could need."""
        study = self.study
        n_blocks = math.ceil(study.settings.repetitions / (self._block_size or LONGEST_BLOCK))
        arms = (arm for dataset in study.datasets for arm in study.arms(dataset))
        check_jobs(study.key(), n_blocks * len(list(islice(arms, MAX_JOBS + 1))))

    @property
    def table_paths(self) -> dict[str, str]:
        return {name: table.cache.path for name, table in self.tables.items()}

    def n_runs(self, dataset: str, protocol: Protocol) -> int:
        return self.study.repetitions_for(self.tables[dataset].shape.rows) * (protocol.n_folds or 1)

    def add_table(self, name: str, source: Source) -> None:
        if name not in self.tables:
            self.tables[name] = plan_table(name, source, [])

    def add_blocks(self, whole: Job, upstream: Sequence[PlannedJob] = ()) -> list[PlannedJob]:
        """Cut a job's runs into blocks. Each reads the table, the `upstream` blocks of its runs, or both."""
        table, as_table = self.tables[whole.dataset], isinstance(whole, FitJob) and not whole.form.is_matrix
        if not as_table:
            table.check_matrix()
        cost = whole.cost(table.typed_shape if as_table else table.shape)
        size = self._block_size or cost.block_size
        check_jobs(self.study.key(), len(self.jobs) + math.ceil(whole.stop / size))
        blocks = []
        for start in range(0, whole.stop, size):
            job = replace(whole, start=start, stop=min(start + size, whole.stop))
            earlier = [block.path for block in upstream if block.job.start < job.stop and start < block.job.stop]
            blocks.append(self.add_block(job, [table.cache.path, *earlier] if job.reads_table else earlier, cost))
        return blocks

    def add_block(self, job: Job, inputs: list[str], cost: JobCost) -> PlannedJob:
        code = code_digest(type(job).__module__, *(recorder.__module__ for recorder in job.recorders))
        estimators = list(map(self._estimator_digest, job.import_paths))
        stamp = digest(job.plain_values(), inputs, code, estimators, versions(*NUMERICAL_PACKAGES), self._environment)
        name = slug(*job.label.keys.values(), f"{job.start}-{job.stop - 1}", stamp)
        path = f"{self.folder}/jobs/{job.kind}/{name}.npz"
        return self.jobs.setdefault(path, PlannedJob(job, path, inputs, cost))

    def _add_arm(self, dataset: str, arm: Arm) -> None:
        method, spec, width = arm.method, arm.method.spec, arm.width
        method.check(width)
        method.check_suits(self.study.datasets[dataset].name, self.study.datasets[dataset].source, arm.split)
        form = method.input_form(width)
        if not form.is_matrix and width == AUTOMATIC:  # The sweep needs a matrix.
            width = None
        protocol, tuning = self.study.protocol(dataset, arm.split, arm.condition), method.tuning
        is_width_tuned = tuning and "n_hidden" in tuning.grid
        job = FitJob(
            dataset=dataset,
            protocol=protocol,
            stop=self.n_runs(dataset, protocol),
            method=method.label,
            architecture="tuned" if is_width_tuned else _architecture(width or spec.arguments.get("n_hidden")),
            spec=spec,
            tuning=tuning,
            n_hidden=width,
            form=form,
            save_predictions=self.study.settings.save_predictions,
            timeout=self.study.settings.timeout,
        )
        # Where rows are needed, one ELM is fitted again for less than it costs to restore all members.
        shared_members = None if _needs_rows(job) else method.shared_members
        is_weighted = self.study.datasets[dataset].source.weight is not None
        if not form.is_matrix or tuning or is_weighted or not (shared_members or traits.has_members_stage(spec)):
            self.add_blocks(self._with_recorders(job))
        else:
            self._add_in_stages(job, shared_members)

    def _add_in_stages(self, whole: FitJob, shared_members: int | None) -> None:
        """Add the jobs that fit the members, which other methods share, and then those of this method's combiner."""
        model, combiner = whole.spec.example(whole.n_hidden), None
        if shared_members:
            arguments = model._as_first_member(shared_members)
        else:
            arguments, linear = model._stages()
            combiner = Combiner(**linear) if linear else None
        # A function or an estimator goes into the job's digest as the config names it.
        arguments |= {k: v for k, v in whole.spec.arguments.items() if k.partition("__")[0] in arguments}
        whole = replace(whole, n_hidden=whole.n_hidden or model.n_hidden)
        of_any_method = replace(whole, method="", protocol=replace(whole.protocol, metrics=()), save_predictions=False)
        members = MembersJob(**vars(replace(of_any_method, spec=EstimatorSpec(COMMITTEE, arguments))))
        job: Job = CombineRowsJob(**vars(whole), combiner=combiner)
        if not _needs_rows(whole) and (combiner or shared_members):
            job = CombineJob(**{field.name: getattr(whole, field.name) for field in fields(Job)}, combiner=combiner)
        self.add_blocks(self._with_recorders(job), self.add_blocks(members))

    def _with_recorders(self, job: Job) -> Job:
        return replace(job, recorders=tuple(r for extension in self.extensions for r in extension.recorders(job)))


def _needs_rows(job: FitJob) -> bool:
    protocol = job.protocol
    return bool(
        job.save_predictions or protocol.horizon or protocol.split_kind is ONLINE or protocol.scored_metrics != [RMSE]
    )


def _architecture(width: Any) -> str:
    """Return a width as it was configured: 40, auto, 5-30 for a list, or an empty string."""
    return f"{min(width)}-{max(width)}" if width and isinstance(width, list) else str(width or "")
