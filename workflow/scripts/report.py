"""Write the page that shows every study."""

import json
from pathlib import Path

from elmlab.analysis.report import write_report
from elmlab.common.logs import logged_step
from elmlab.pipeline.runtime.lifecycle import OUTDATED_REPORT

with logged_step(snakemake.log[0]):
    contents = json.loads(Path(snakemake.input.contents).read_text(encoding="utf-8"))
    write_report(Path(snakemake.output[0]), **contents)
    Path(OUTDATED_REPORT).unlink(missing_ok=True)
