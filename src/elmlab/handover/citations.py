"""Write the BibTeX entries for studies' methods, their data sets, and elmlab."""

import re
from collections.abc import Iterator, Mapping
from importlib import metadata
from typing import Any

from elmlab.analysis.latex import escaped
from elmlab.common.files import PROJECT, read_yaml
from elmlab.study.description import DatasetFacts, MethodFacts, StudyDescription

_VERBATIM = ("doi", "url")
_URL_SAFE = str.maketrans({"{": "%7B", "}": "%7D", "\\": "%5C"})


def _entry(key: str, kind: str, fields: Mapping[str, Any]) -> str:
    def spelled(name: str, value: str) -> str:
        text = value.translate(_URL_SAFE) if name in _VERBATIM else escaped(value)
        # BibTeX counts a brace even if it is escaped, and changes the case of a title without braces.
        text = text.replace(r"\{", r"\textbraceleft{}").replace(r"\}", r"\textbraceright{}")
        return f"{{{text}}}" if name == "title" else text

    lines = [f"  {name} = {{{spelled(name, str(value))}}},\n" for name, value in fields.items() if value]
    return f"@{kind}{{{key},\n{''.join(lines)}}}\n"


def _cites(reference: Mapping[str, Any], method: MethodFacts) -> bool:
    names_it = any(re.match(reference["for"], path) for path in method.import_paths)
    return names_it and ("with" not in reference or bool(method.arguments.get(reference["with"])))


def _dataset_entries(datasets: Mapping[str, DatasetFacts]) -> Iterator[str]:
    """Yield an entry for each data set with a credit or an address. A credit is free text, so it stays a note."""
    keys: set[str] = set()
    for label, facts in datasets.items():
        if not facts.target_position and (facts.credit or facts.source.url):
            key = f"data:{re.sub(r'[^A-Za-z0-9_]+', '-', label)}"
            keys.add(key := f"{key}-{len(keys)}" if key in keys else key)
            note = ". ".join(filter(None, [facts.credit, facts.licence and f"Licence: {facts.licence}"]))
            fields = {"key": facts.title, "title": facts.title, "howpublished": "Data set", "note": note}
            yield _entry(key, "misc", fields | {"url": facts.source.url})


def bibtex(studies: list[StudyDescription]) -> str:
    software = {"key": "elmlab", "title": "elmlab", "howpublished": f"Software, version {metadata.version('elmlab')}"}
    methods = [method for study in studies for method in study.methods.values()]
    entries = [_entry("elmlab", "misc", software)]
    for key, reference in read_yaml(PROJECT / "data" / "references.yaml").items():
        if any(_cites(reference, method) for method in methods):
            entries.append(_entry(key, reference["kind"], reference["fields"]))
    entries += _dataset_entries({label: facts for study in studies for label, facts in study.datasets.items()})
    return "\n".join(entries)
