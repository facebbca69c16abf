"""Write a study's tables and figures, and `summary.json`, from which the report and the docs are made."""

import json
from dataclasses import asdict
from pathlib import Path

from elmlab.analysis import committee_tables, multiobjective_tables
from elmlab.analysis.results import StudyResults
from elmlab.analysis.search_figures import search_figures
from elmlab.analysis.study_figures import study_figures
from elmlab.analysis.style import Colours
from elmlab.analysis.sweep_tables import sweep_tables
from elmlab.common.files import atomic, write_text


def analyse(folder: Path) -> None:
    results = StudyResults(folder)
    colours = Colours(results.methods)
    paper = {"committee": committee_tables, "multiobjective": multiobjective_tables}.get(
        results.settings.get("paper", "")
    )
    tables = paper.tables(results) if paper else []
    if "front_size" in results.ok:
        tables.append(multiobjective_tables.picks_table(results))
    tables.extend(sweep_tables(results))
    plots = [*study_figures(results, colours), *search_figures(results, colours)]

    for name, items in (("tables", tables), ("figures", plots)):
        with atomic(folder / name) as temporary:
            temporary.mkdir()
            for item in items:
                item.write(temporary)
    summary = {
        **results.description,
        "tables": [asdict(table) | {"rows": [list(map(asdict, row)) for row in table.cells]} for table in tables],
        "figures": [{"name": plot.name, "title": plot.title, "caption": plot.caption} for plot in plots],
    }
    write_text(folder / "summary.json", json.dumps(summary))
