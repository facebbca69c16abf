"""Compare the result rows with the reference."""

from pathlib import Path

from elmlab.analysis.reference import verify
from elmlab.common.logs import logged_step
from elmlab.pipeline.runtime.lifecycle import VERIFICATION

with logged_step(snakemake.log[0]), Path(VERIFICATION).open("w", encoding="utf-8") as kept:

    def say(line: str) -> None:
        print(line)
        print(line, file=kept)

    verify([Path("results", study) for study in snakemake.params.studies], say=say)
