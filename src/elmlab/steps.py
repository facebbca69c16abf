"""The workflow's jobs: `python -m elmlab.steps STEP ARGUMENT...`.

Each step imports only what it uses, because start-up is most of a short job's cost.
"""

import json
import os
import sys
import traceback
from pathlib import Path

from elmlab.common.errors import InputError
from elmlab.common.files import PROJECT, write_text


def download(output: str, source: str) -> None:
    from elmlab.data.download import obtain

    obtain(json.loads(source), Path(output), os.environ.get("ELMLAB_MIRROR"))


def standardize(output: str, source: str) -> None:
    from elmlab.data.standardize import standardize

    standardize(json.loads(source)).save(output)


def run_job(output: str, description: str, *inputs: str) -> None:
    from elmlab.pipeline.job import Job

    job = Job(**json.loads(description))
    if job.kind in ("combine", "sweep_l1_ratios"):
        from elmlab.pipeline import combining

        result = (combining.run if job.kind == "combine" else combining.run_l1_ratios)(job, list(inputs))
    elif job.kind == "sweep_widths":
        from elmlab.pipeline import widths

        result = widths.run(job)
    else:
        from elmlab.pipeline import fitting
        from elmlab.study import importing

        importing.add_method_paths(filter(None, os.environ.get("ELMLAB_METHOD_PATHS", "").split(os.pathsep)))
        result = (fitting.run_members if job.kind == "fit_members" else fitting.run)(job)
    result.save(Path(output))


def record(output: str, content: str) -> None:
    """Write NAME.DIGEST.json and remove its forerunners, so that going back to an old config is noticed too."""
    path = Path(output)
    for earlier in path.parent.glob(f"{path.name.split('.')[0]}.*.json"):
        earlier.unlink()
    write_text(path, content)


def collect(runs: str, study: str, *job_files: str) -> None:
    from elmlab.pipeline.collecting import collect

    collect(Path(study), list(job_files), Path(runs).parent)


def analyse(summary: str) -> None:
    from elmlab.analysis.summary import analyse

    analyse(Path(summary).parent)


def report(output: str, contents: str) -> None:
    from elmlab.analysis.report import write_report

    write_report(Path(output), **json.loads(Path(contents).read_text(encoding="utf-8")))


def docs(*studies: str) -> None:
    from elmlab.analysis.docs import write_docs
    from elmlab.analysis.reference import write_reference

    write_docs([study for study in studies if study != "quickstart"])
    for study in studies:
        write_reference(Path("results", study), Path("data", "reference"))


def verify(*studies: str) -> None:
    from elmlab.analysis.reference import verify

    verify([Path("results", study) for study in studies], PROJECT / "data" / "reference")


def main() -> None:
    steps = {
        step.__name__: step for step in (download, standardize, run_job, record, collect, analyse, report, docs, verify)
    }
    try:
        steps[sys.argv[1]](*sys.argv[2:])
    except (InputError, OSError) as error:
        traceback.print_exc()  # to the job's log
        print(f"Error: {error}")  # to the terminal
        sys.exit(1)


if __name__ == "__main__":
    main()
