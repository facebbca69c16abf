"""Read a source file into a typed table."""

from elmlab.common.logs import logged_step

with logged_step(snakemake.log[0]):
    snakemake.params.table.write()
