"""Run a block of repetitions."""

from elmlab.common.logs import logged_step
from elmlab.study.importing import add_method_paths

with logged_step(snakemake.log[0]):
    add_method_paths(snakemake.params.method_paths)
    snakemake.params.job.run(snakemake.input).save(snakemake.output[0])
