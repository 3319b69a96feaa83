"""The start of a step of `cooc`."""

import ctypes
from contextlib import AbstractContextManager

from umtkit.stats import timed


def step(name: str) -> AbstractContextManager[None]:
    """Time a step. First give back the memory that earlier steps have freed, which glibc would keep."""
    if trim := getattr(ctypes.CDLL(None), "malloc_trim", None):
        trim(ctypes.c_size_t(0))
    return timed(name)
