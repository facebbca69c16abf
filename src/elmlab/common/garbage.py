"""Python's garbage collector, in processes that do little but import."""

import atexit
import gc

# Importing the numerical libraries makes half a million objects, none of them garbage. At Python's default of 700,
# looking through them again and again takes a fifth of the time.
_NEW_OBJECTS_A_COLLECTION = 200_000


def collect_seldom() -> None:
    """Also not at the exit, where the system frees the memory anyway."""
    gc.set_threshold(_NEW_OBJECTS_A_COLLECTION)
    atexit.register(gc.freeze)
