"""Divides work among the machine's cores, in forked copies of this process."""

import gc
import os
import pickle
import signal
import sys
import tempfile
import time
import warnings
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from typing import IO, Any, NoReturn, TypeVar

from umtbench.common.processes import available_cores

# Short work needs no other process. Long work has by then imported and cached what all its items need.
_SECONDS_ALONE = 0.5
_MAX_PROCESSES = 4  # Each needs its own memory for what it changes.

_Item = TypeVar("_Item")
_Result = TypeVar("_Result")


def parallel_map(
    function: Callable[[_Item], _Result], items: Sequence[_Item], shared: Sequence[object] = ()
) -> list[_Result]:
    """Return the function's result for each item. The function must change nothing but caches.

    A result may be a copy, but any of the `shared` objects in it is the object itself.
    """
    results: list[_Result] = []
    # On macOS, a forked process cannot safely use the system's libraries.
    count = min(available_cores(), _MAX_PROCESSES) if sys.platform == "linux" else 1
    deadline = time.monotonic() + _SECONDS_ALONE
    while len(results) < len(items) and (count == 1 or time.monotonic() < deadline):
        results.append(function(items[len(results)]))
    rest = items[len(results) :]
    own, *others = (rest[start::count] for start in range(count))
    with ExitStack() as stack:
        waits = [stack.enter_context(_forked(function, share, shared)) for share in others if share]
        shares = [list(map(function, own)), *(wait() for wait in waits)]
    return results + [shares[index % count][index // count] for index in range(len(rest))]


@contextmanager
def _forked(
    function: Callable[[_Item], _Result], items: Sequence[_Item], shared: Sequence[object]
) -> Iterator[Callable[[], list[_Result]]]:
    """Start a process, and yield a function that waits for its results.

    If the process fails, this one does the work, so that any error is raised here.
    """
    child = None

    def wait() -> list[_Result]:
        nonlocal child
        succeeded = False
        with suppress(ChildProcessError):  # With SIGCHLD ignored, the status is lost.
            succeeded = child is not None and os.waitpid(child, 0)[1] == 0
        child = None
        if not succeeded:
            return list(map(function, items))
        file.seek(0)
        return list(_Unpickler(file, shared).load())

    with ExitStack() as stack:
        with suppress(OSError), warnings.catch_warnings():
            file = stack.enter_context(tempfile.TemporaryFile())
            # Python warns of any other thread, such as the one that only waits for a signal.
            warnings.simplefilter("ignore", DeprecationWarning)
            child = os.fork()
        if child == 0:
            _work(function, items, shared, file)
        try:
            yield wait
        finally:
            if child:
                with suppress(ProcessLookupError, ChildProcessError):
                    os.kill(child, signal.SIGKILL)
                    os.waitpid(child, 0)


def _work(
    function: Callable[[_Item], object], items: Sequence[_Item], shared: Sequence[object], file: IO[bytes]
) -> NoReturn:
    try:
        for number in (signal.SIGINT, signal.SIGTERM):
            signal.signal(number, signal.SIG_DFL)
        gc.freeze()  # A collection would copy every page that holds one of the parent's objects.
        _Pickler(file, shared).dump(list(map(function, items)))
        file.flush()
        os._exit(0)
    finally:
        os._exit(1)


class _Pickler(pickle.Pickler):
    def __init__(self, file: IO[bytes], shared: Sequence[object]) -> None:
        super().__init__(file, pickle.HIGHEST_PROTOCOL)
        self._positions = {id(one): position for position, one in enumerate(shared)}

    def persistent_id(self, obj: Any) -> int | None:
        return self._positions.get(id(obj))


class _Unpickler(pickle.Unpickler):
    def __init__(self, file: IO[bytes], shared: Sequence[object]) -> None:
        super().__init__(file)
        self._shared = shared

    def persistent_load(self, pid: Any) -> object:
        return self._shared[pid]
