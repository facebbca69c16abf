"""Write what the planner knows to a file whose name has its digest."""

from elmlab.common.files import replace_stamped
from elmlab.common.logs import logged_step

with logged_step(snakemake.log[0]):
    replace_stamped(snakemake.output[0], snakemake.params.content)
