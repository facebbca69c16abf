"""Speed up a process that does little but import libraries. These settings must come before the imports."""

import atexit
import gc
import os

# Importing the numerical libraries makes half a million objects, none of them garbage. At Python's default of 700,
# looking through them again and again takes a fifth of the time.
_NEW_OBJECTS_PER_COLLECTION = 200_000


def collect_seldom() -> None:
    """Collect garbage seldom, and not at all at the exit, where the system frees the memory anyway."""
    gc.set_threshold(_NEW_OBJECTS_PER_COLLECTION)
    atexit.register(gc.freeze)


def start_no_blas_threads() -> None:
    """Limit BLAS to one thread: planning needs no more, and idle ones spin. Snakemake sets this anew for each job."""
    for variable in ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"):
        os.environ[variable] = "1"
