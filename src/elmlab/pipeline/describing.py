"""Describe a study for the analysis, which never sees the config or the estimators."""

from collections.abc import Iterator, Mapping
from dataclasses import asdict, replace

from elmlab.data.sources import Source
from elmlab.pipeline.fingerprints import NUMERICAL_PACKAGES, versions
from elmlab.study import traits
from elmlab.study.blueprint import Blueprint
from elmlab.study.description import DatasetFacts, MethodFacts, StudyDescription
from elmlab.study.study import Study


def describe(study: Study, sources: Mapping[str, Source]) -> StudyDescription:
    """`sources` are the study's, with the checksums of local files."""
    datasets: dict[str, DatasetFacts] = {}
    for name in study.datasets:
        source, earlier = sources[name], {other: sources[other] for other in datasets}
        attribution = asdict(replace(source.attribution, title=source.attribution.title or name))
        datasets[name] = DatasetFacts(**attribution, source=source.settings, warnings=[*_twins(name, source, earlier)])
    return StudyDescription(
        name=study.name,
        settings=study.settings,
        datasets=datasets,
        methods={method.label: _method_facts(method.blueprint) for method in study.methods},
        versions=versions(*NUMERICAL_PACKAGES, "pandas", "matplotlib", "snakemake"),
        task_name=study.common_protocol.task_name,
    )


def _method_facts(blueprint: Blueprint) -> MethodFacts:
    has_random_layer, resists_rounding = traits.has_random_layer(blueprint), traits.resists_rounding(blueprint)
    return MethodFacts(blueprint.estimator, blueprint.arguments, has_random_layer, resists_rounding)


def _identity(source: Source) -> tuple[object, ...]:
    return source.sha256 or source.url or source.generator, source.reading.sheet


def _twins(name: str, source: Source, others: Mapping[str, Source]) -> Iterator[str]:
    for other_name, other in others.items():
        if _identity(other) == _identity(source):
            yield (
                f"The data sets {other_name!r} and {name!r} are the same file ({other.path or other_name} and "
                f"{source.path or name}), so tests across data sets count it twice."
            )
