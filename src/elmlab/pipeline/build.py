"""What one invocation of the workflow builds: the studies that its targets ask for and whose data can be had."""

import json
import re
from collections.abc import Iterable
from importlib import metadata
from pathlib import Path

from elmlab.common.errors import InputError, nearest
from elmlab.common.files import PACKAGE, digest, file_sha256
from elmlab.data.sources import find_mirror, is_obtainable, raw_path, supply_advice
from elmlab.pipeline.plan import PlannedJob, StudyPlan
from elmlab.pipeline.table_plan import PlannedTable
from elmlab.study.config import Config, config_error
from elmlab.study.importing import add_method_paths
from elmlab.study.study import Study

REPORT = "results/report.html"


class Build:
    def __init__(
        self,
        config: Config,
        targets: Iterable[str],
        rule_names: Iterable[str],
        environment: str = "",
        typed_in: Path = Path(),
    ) -> None:
        self.mirror = find_mirror(config.get("mirror"), typed_in)
        add_method_paths(config["method_paths"])
        for name in set(config["studies"]) & set(rule_names):
            raise config_error(["studies", name], "the workflow has a rule of that name; choose another.")
        for name in config["default_studies"]:
            if name not in config["studies"]:
                raise config_error(["default_studies"], f"unknown name {name!r}; {nearest(name, config['studies'])}")
        studies = {name: Study(config, name) for name in config["studies"]}

        targets = list(targets)
        named, wants_defaults = _read_targets(targets, studies, rule_names)
        self.left_out: dict[str, str] = {}
        self.plans: dict[str, StudyPlan] = {}
        for name in dict.fromkeys([*(config["default_studies"] if wants_defaults else []), *named]):
            plan = StudyPlan(studies[name], config.get("block_size"), environment)
            if not (advice := self._missing_data(plan)):
                self.plans[name] = plan
            elif name in named:
                raise InputError(f"The study {name} cannot be built. {advice}")
            else:
                self.left_out[name] = advice

        if "docs" in targets and (self.left_out or "repetitions" in config):
            raise InputError(f"The docs show a full run, with all data and repetitions. {self.closing_message()}")

        self.tables: dict[str, PlannedTable] = {t.path: t for p in self.plans.values() for t in p.tables.values()}
        self.downloads = {raw_path(t.source): t.source for t in self.tables.values() if t.inputs}
        if "download" in targets:
            self.downloads |= {
                raw_path(s): s for study in studies.values() for s in study.datasets.values() if "url" in s
            }
            if missing := [source for source in self.downloads.values() if not is_obtainable(source, self.mirror)]:
                raise InputError(f"Not everything can be downloaded. {supply_advice(missing, self.mirror)}")
        self.jobs: dict[str, PlannedJob] = {path: job for p in self.plans.values() for path, job in p.jobs.items()}

        # The report also shows what earlier invocations built, as long as the config still has that study.
        shown = [name for name in studies if name in self.plans or Path("results", name, "summary.json").exists()]
        left_out = {name: advice for name, advice in self.left_out.items() if name not in shown}
        self.report_contents = json.dumps(
            {"studies": shown, "left_out": left_out, "version": metadata.version("elmlab")}
        )
        templates = [file_sha256(path) for path in sorted((PACKAGE / "analysis" / "templates").iterdir())]
        self.report_contents_path = f"results/.report/contents.{digest(self.report_contents, templates)}.json"

    def _missing_data(self, plan: StudyPlan) -> str | None:
        tables = [table for table in plan.tables.values() if not Path(table.path).exists()]
        missing = [table.source for table in tables if not is_obtainable(table.source, self.mirror)]
        return supply_advice(missing, self.mirror) if missing else None

    def files(self, studies: Iterable[str] | None = None) -> list[str]:
        """A target names every job's file, because Snakemake remakes no missing file that it can do without."""
        plans = [self.plans[name] for name in studies or self.plans if name in self.plans]
        files = [path for plan in plans for path in (*plan.jobs, plan.description_path, f"{plan.folder}/runs.csv")]
        results = [f"{plan.folder}/{part}" for plan in plans for part in ("details", "tables", "figures")]
        return [*files, *results, self.report_contents_path, REPORT]

    def closing_message(self) -> str:
        lines = [f"Warning: {warning}" for plan in self.plans.values() for warning in plan.warnings]
        return "\n".join(lines + [f"The study {name} was left out. {advice}" for name, advice in self.left_out.items()])


def _read_targets(targets: list[str], studies: Iterable[str], rule_names: Iterable[str]) -> tuple[list[str], bool]:
    """The studies that the targets name, and whether they also ask for the default ones."""
    named, wants_defaults = [], not targets
    for target in targets:
        inside = re.search(r"(?:^|/)results/([^/]+)/", target)
        if (name := inside[1] if inside else target) in studies:
            named.append(name)
        elif target in rule_names or "/" in target:
            wants_defaults = True
        else:
            raise InputError(f"Unknown target {target!r}; {nearest(target, [*studies, *rule_names])}")
    return sorted(named), wants_defaults
