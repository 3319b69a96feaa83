"""The `bench` command. It only parses and prints."""

import atexit
import gc
import os

from umtbench.cli.interrupts import ending_on_interrupt
from umtbench.cli.output import open_closed_streams

_OBJECTS_BETWEEN_COLLECTIONS = 200_000
_COLLECTIONS_BEFORE_OLDER_OBJECTS = 100


def main() -> None:
    # The commands build large tables that have no cycles, which Python would search again and again.
    gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS, _COLLECTIONS_BEFORE_OLDER_OBJECTS)
    # At exit, Python would take seconds to find and free the records of a large results folder.
    atexit.register(gc.freeze)
    # After each product, OpenBLAS's threads would spin on cores that the report's other processes need.
    os.environ.setdefault("OPENBLAS_THREAD_TIMEOUT", "4")
    open_closed_streams()
    with ending_on_interrupt():
        # Imported here, so that Ctrl-C during the imports is handled too.
        from umtbench.cli.app import dispatch

        dispatch()
