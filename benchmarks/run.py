"""Print the benchmarks. Run it on an idle machine."""

import fits
from threadpoolctl import threadpool_limits

with threadpool_limits(1):
    for benchmark in (fits.fit_table, fits.swarm_table):
        print(benchmark().markdown())
