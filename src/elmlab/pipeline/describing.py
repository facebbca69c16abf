"""Describe a study for the analysis, which never sees the config or the estimators."""

from collections.abc import Iterator, Mapping

from elmlab.data.sources import Source
from elmlab.evaluation.splits import GIVEN
from elmlab.pipeline.fingerprints import NUMERICAL_PACKAGES, versions
from elmlab.study import traits
from elmlab.study.description import DatasetFacts, MethodFacts, StudyDescription
from elmlab.study.methods import Method
from elmlab.study.nesting import spelled
from elmlab.study.study import Study


def describe(study: Study, sources: Mapping[str, Source]) -> StudyDescription:
    """Return the study's description. `sources` are the study's, with the checksums of local files."""
    datasets: dict[str, DatasetFacts] = {}
    for label, dataset in study.datasets.items():
        source = sources[label]
        earlier = {study.datasets[other].name: sources[other] for other in datasets}
        title = source.title or dataset.name
        if len(source.targets) > 1:
            title = f"{title}: {source.targets[dataset.target]}"
        shared_title = title
        if dataset.horizon:
            title = f"{title}, h={dataset.horizon}"
        warnings = [] if dataset.name in earlier else [*_twins(dataset.name, source, earlier), *_unused(study, source)]
        arms = [arm for arm in study.arms(label) if traits.has_random_layer(arm.method.spec)]
        stated = [arm.width or arm.method.spec.arguments.get("n_hidden") for arm in arms if not arm.method.tuning]
        widths = sorted({width for width in stated if isinstance(width, int)})
        datasets[label] = DatasetFacts(
            title=title,
            shared_title=shared_title,
            source=source,
            credit=source.credit,
            licence=source.licence,
            note=source.note,
            warnings=warnings,
            widths=widths,
            target_position=dataset.target,
            horizon=dataset.horizon,
        )
    return StudyDescription(
        name=study.name,
        settings=study.settings,
        datasets=datasets,
        methods={method.label: _method_facts(method, study) for method in study.methods},
        versions=versions(*NUMERICAL_PACKAGES, "pandas", "matplotlib", "snakemake"),
        task_name=study.common_protocol.task_name,
        metrics=study.common_protocol.listed_metrics,
    )


def _width_note(method: Method, study: Study) -> str:
    """Return a warning if the study's width does not reach the method's nested ELMs."""
    places = method.spec.nested_widths
    if len(places) > 1:
        return (
            f"The study's n_hidden is ambiguous for {method.name}, which has several: {', '.join(places)}. Each keeps "
            "its default; set them under arguments, vary or tune."
        )
    if places and any(arm.width is None and arm.method is method for d in study.datasets for arm in study.arms(d)):
        return (
            f"The automatic width cannot see the inputs of an ELM inside {method.name}, so {places[0]} keeps its "
            "default. Give the study a number as n_hidden, or tune it."
        )
    return ""


def _method_facts(method: Method, study: Study) -> MethodFacts:
    spec, tuned = method.spec, method.tuning.grid if method.tuning else {}
    defaults = {name: parameter.default for name, parameter in spec.parameters.items()}
    return MethodFacts(
        estimator=spec.estimator,
        arguments={name: value for name, value in spec.arguments.items() if name not in tuned},
        has_random_layer=traits.has_random_layer(spec),
        resists_rounding=traits.resists_rounding(spec) and not tuned,
        title=method.title,
        shared_title=method.shared_title,
        varied_from=method.name if method.name != method.label else "",
        varied={
            name: value if isinstance(value, int | float) else spelled(value) for name, value in method.varied.items()
        },
        note=_width_note(method, study),
        tune=tuned,
        inputs=method.inputs,
        import_paths=method.import_paths,
        defaults={name: value for name, value in defaults.items() if isinstance(value, str | int | float | None)},
    )


def _unused(study: Study, source: Source) -> Iterator[str]:
    if source.test_path and GIVEN.name not in study.splits:
        yield f"The study {study.name} does not use the test file {source.test_path}; `split: given` would."


def _identity(source: Source) -> tuple[object, ...]:
    return source.sha256 or source.url or source.generator, source.sheet


def _twins(name: str, source: Source, others: Mapping[str, Source]) -> Iterator[str]:
    for other_name, other in others.items():
        if _identity(other) == _identity(source):
            yield (
                f"The data sets {other_name!r} and {name!r} are the same file ({other.path or other_name} and "
                f"{source.path or name}), so tests across data sets count it twice."
            )
