"""Write the results of a full run into the docs and the README, so that they cannot drift from the code."""

import re
import shutil
from pathlib import Path

import pandas as pd

from elmlab.analysis.report_table import markdown_text
from elmlab.analysis.summary import FigureText, Summary
from elmlab.common.files import atomic, write_text

_NOTICE = "<!-- Written by `snakemake docs`. Do not edit. -->"
_LEFT_TO_THE_REPORT = ("datasets", "tests_", "errors_fixed", "error_vs_time_fixed", "ranks_fixed", "wilcoxon_")
# AutoELM's design was chosen on the other tables of these studies, where it may therefore look better than it is.
_NOT_IN_THE_DESIGN = {
    "wide": "ailerons bank8fm boston delta_elevators house_8l parkinsons_telemonitoring pol socmob triazines".split(),
    "classification": "churn credit_g phoneme segment vowel".split(),
}


def _headline(summary: Summary) -> str:
    """Return AutoELM's lead over the boosters, on all tables and on those that had no part in its design."""
    [table] = [own for own in summary.tables if own.name == "ratios_resampled"]
    values = [[cell.value for cell in row[1:]] for row in table.cells]
    ratios = pd.DataFrame(values, [row[0].text for row in table.cells], table.header[1:])
    titles = {name: facts.title for name, facts in summary.study.datasets.items()}
    apart = [titles[name] for name in _NOT_IN_THE_DESIGN[summary.study.name] if name in titles]
    lines = [
        "| Against | Median ratio | Lower on | Highest ratio | Tables apart: median | Lower on | CPU time |",
        "|---" * 7 + "|",
    ]
    for rival in ratios.columns.intersection(["CatBoost", "LightGBM"]):
        of_all, of_apart = ratios.loc[list(titles.values()), rival], ratios.loc[apart, rival]
        leads = [f"{own.median():.3f} | {(own < 1).sum()} of {len(own)}" for own in (of_all, of_apart)]
        lines.append(
            f"| {rival} | {leads[0]} | {of_all.max():.3f} | {leads[1]} | {ratios.loc['CPU time', rival]:.2f} |"
        )
    return "\n".join(lines) + "\n"


def _verdicts(summary: Summary, columns: tuple[str, ...]) -> str:
    lines = [f"| {' | '.join(c.replace('outcome', 'verdict').title() for c in columns)} |", "|---" * len(columns) + "|"]
    for verdict in summary.verdicts:
        cells = {column: markdown_text(getattr(verdict, column)) for column in columns}
        cells["outcome"] = f"**{cells['outcome']}**"
        cells["claim"] = cells["claim"] if verdict.is_the_papers else f"*Not in the paper:* {cells['claim']}"
        lines.append(f"| {' | '.join(cells.values())} |")
    return "\n".join(lines) + "\n"


def _page(summary: Summary, figures: list[FigureText]) -> str:
    study = summary.study
    versions = ", ".join(f"{package} {version}" for package, version in study.versions.items())
    parts = [
        f"{_NOTICE}\n# {markdown_text(study.title)}\n",
        *([markdown_text(summary.citation) + "\n"] if summary.citation else []),
        f"From `snakemake --cores 16 {study.name}`; the [protocol](../protocols.md) says how. "
        f"{summary.n_runs} runs, of which {summary.n_failed} failed, in {summary.n_jobs} jobs and "
        f"{summary.cpu_seconds / 60:.1f} CPU minutes ({'; '.join(summary.blas)}; {versions}).\n",
    ]
    parts += [markdown_text(text) + "\n" for text in [f"Protocol: {summary.protocol}", *summary.notices]]
    if summary.verdicts:
        parts += ["## Verdicts\n", _verdicts(summary, ("claim", "outcome", "evidence", "rule"))]
    parts.append("## Tables\n")
    for table in summary.tables:
        if not table.name.startswith(_LEFT_TO_THE_REPORT):
            opening = f"<details><summary>{markdown_text(table.title)}</summary>"
            parts.append(f"{opening}\n\n{table.markdown()}\n</details>\n" if table.folded else table.markdown())
    parts.append("## Figures\n")
    for figure in figures:
        title, caption = markdown_text(figure.title), markdown_text(figure.caption)
        parts.append(f"![{title}]({study.name}/{figure.name}.png)\n\n**{title}.** {caption}\n")
    parts.append("## Data\n")
    for dataset in study.datasets.values():
        facts = ". ".join(filter(None, [dataset.credit, f"Licence: {dataset.licence or 'not stated'}", dataset.note]))
        parts.append(f"- {markdown_text(dataset.title)}: {markdown_text(facts.rstrip('.'))}.")
    return "\n".join(parts) + "\n"


def write_docs(studies: list[str]) -> None:
    """Write each study's page in docs/results, and refill the README's blocks STUDY/verdicts, /headline and /TABLE."""
    blocks = {}
    for study in studies:
        summary = Summary.read(Path("results", study))
        figures = [figure for figure in summary.figures if not figure.name.startswith(_LEFT_TO_THE_REPORT)]
        with atomic(Path("docs", "results", study)) as folder:
            folder.mkdir()
            for figure in figures:
                shutil.copy(Path("results", study, "figures", f"{figure.name}.png"), folder)
        write_text(Path("docs", "results", f"{study}.md"), _page(summary, figures))
        blocks[f"{study}/verdicts"] = _verdicts(summary, ("claim", "outcome"))
        if study in _NOT_IN_THE_DESIGN:
            blocks[f"{study}/headline"] = _headline(summary)
        blocks |= {f"{study}/{table.name}": table.markdown() for table in summary.tables}
    refill(Path("README.md"), blocks)


def refill(path: Path, blocks: dict[str, str]) -> None:
    """Replace what stands between `<!-- NAME -->` and `<!-- end -->`, for the names given."""

    def filled(block: re.Match[str]) -> str:
        return f"<!-- {block[1]} -->\n{blocks[block[1]]}<!-- end -->" if block[1] in blocks else block[0]

    if path.exists():
        write_text(path, re.sub(r"(?s)<!-- (\w+/\w+) -->.*?<!-- end -->", filled, path.read_text(encoding="utf-8")))
