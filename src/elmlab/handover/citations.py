"""Write the BibTeX entries for studies' methods, their data sets, and elmlab."""

import re
from collections.abc import Iterator, Mapping
from importlib import metadata
from typing import Any

from elmlab.analysis.latex import escaped
from elmlab.common.files import PROJECT, read_yaml
from elmlab.study.description import DatasetFacts, MethodFacts, StudyDescription

_VERBATIM = ("doi", "url")  # These fields are not read as LaTeX, so they are not escaped for it.
_URL_SAFE = str.maketrans({"{": "%7B", "}": "%7D", "\\": "%5C"})  # what would end such a field early


def _formatted(field: str, value: str) -> str:
    text = value.translate(_URL_SAFE) if field in _VERBATIM else escaped(value)
    # BibTeX counts a brace even if it is escaped, and changes the case of a title without braces.
    text = text.replace(r"\{", r"\textbraceleft{}").replace(r"\}", r"\textbraceright{}")
    return f"{{{text}}}" if field == "title" else text


def _entry(key: str, kind: str, fields: Mapping[str, Any]) -> str:
    lines = [f"  {field} = {{{_formatted(field, str(value))}}},\n" for field, value in fields.items() if value]
    return f"@{kind}{{{key},\n{''.join(lines)}}}\n"


def _cites(reference: Mapping[str, Any], method: MethodFacts) -> bool:
    """Return whether the reference is `for` one of the method's classes, `with` an argument that the method sets."""
    if not any(re.match(reference["for"], path) for path in method.import_paths):
        return False
    return "with" not in reference or bool(method.arguments.get(reference["with"]))


def _dataset_entries(datasets: Mapping[str, DatasetFacts]) -> Iterator[str]:
    """Yield an entry for each data set with a credit or an address. A credit is free text, so it stays a note."""
    keys: set[str] = set()
    for label, facts in datasets.items():
        is_further_target = bool(facts.target_position)
        if is_further_target or not (facts.credit or facts.source.url):
            continue

        key = f"data:{re.sub(r'[^A-Za-z0-9_]+', '-', label)}"
        if key in keys:
            key += f"-{len(keys)}"
        keys.add(key)

        notes = [facts.credit] if facts.credit else []
        if facts.licence:
            notes.append(f"Licence: {facts.licence}")
        fields = {
            "key": facts.title,
            "title": facts.title,
            "howpublished": "Data set",
            "note": ". ".join(notes),
            "url": facts.source.url,
        }
        yield _entry(key, "misc", fields)


def bibtex(studies: list[StudyDescription]) -> str:
    """Return the text of a .bib file. The methods' entries come from data/references.yaml."""
    software = {"key": "elmlab", "title": "elmlab", "howpublished": f"Software, version {metadata.version('elmlab')}"}
    entries = [_entry("elmlab", "misc", software)]

    methods = [method for study in studies for method in study.methods.values()]
    for key, reference in read_yaml(PROJECT / "data" / "references.yaml").items():
        if any(_cites(reference, method) for method in methods):
            entries.append(_entry(key, reference["kind"], reference["fields"]))

    datasets = {label: facts for study in studies for label, facts in study.datasets.items()}
    entries += _dataset_entries(datasets)
    return "\n".join(entries)
