"""Divides work among the machine's cores, in forked copies of this process."""

import gc
import os
import pickle
import signal
import struct
import sys
import tempfile
import time
import warnings
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from typing import IO, Any, NoReturn, TypeVar

from umtbench.common.processes import available_cores

_SECONDS_ALONE = 0.1  # Work that ends sooner is all done by this process.
_MAX_PROCESSES = 4  # Each needs its own memory for what it changes.
_POSITION = struct.Struct("I")

_Item = TypeVar("_Item")
_Result = TypeVar("_Result")


def parallel_map(
    function: Callable[[_Item], _Result], items: Sequence[_Item], shared: Sequence[object] = ()
) -> list[_Result]:
    """Return the function's result for each item. The function must change nothing but caches.

    A result may be a copy, but any of the `shared` objects in it is the object itself.
    """
    with background_map(function, items, shared) as finish:
        return finish()


@contextmanager
def background_map(
    function: Callable[[_Item], _Result], items: Sequence[_Item], shared: Sequence[object] = ()
) -> Iterator[Callable[[], list[_Result]]]:
    """Start `parallel_map` on the other cores. Yield a function that joins in and returns the results.

    If another process fails, this one does its items again, so that any error is raised here.
    """
    queue: IO[bytes] | None = None
    waits: list[Callable[[], dict[int, _Result]]] = []

    def work() -> dict[int, _Result]:
        return {at: function(items[at]) for at in _take_positions(queue)} if queue else {}

    def finish() -> list[_Result]:
        results = work()
        for wait in waits:
            if len(results) < len(items):
                results |= wait()
        return [results[at] if at in results else function(item) for at, item in enumerate(items)]

    # On macOS, a forked process cannot safely use the system's libraries.
    count = min(available_cores(), _MAX_PROCESSES, len(items)) if sys.platform == "linux" else 1
    with ExitStack() as stack:
        with suppress(OSError):
            if count > 1:
                queue = stack.enter_context(_queue_of_positions(len(items)))
                waits += (stack.enter_context(_forked(work, shared)) for _ in range(count - 1))
        yield finish


@contextmanager
def _queue_of_positions(count: int) -> Iterator[IO[bytes]]:
    """Forked processes share an open file's offset, so each position is read by only one of them."""
    with tempfile.TemporaryFile() as file:
        file.writelines(map(_POSITION.pack, range(count)))
        file.seek(0)
        yield file


def _take_positions(queue: IO[bytes]) -> Iterator[int]:
    while taken := os.read(queue.fileno(), _POSITION.size):
        yield _POSITION.unpack(taken)[0]


@contextmanager
def _forked(
    work: Callable[[], dict[int, _Result]], shared: Sequence[object]
) -> Iterator[Callable[[], dict[int, _Result]]]:
    """Start a process, and yield a function that waits for its results. There are none if it fails."""
    child = 0

    def wait() -> dict[int, _Result]:
        nonlocal child
        succeeded = False
        with suppress(ChildProcessError):  # With SIGCHLD ignored, the status is lost.
            succeeded = os.waitpid(child, 0)[1] == 0
        child = 0
        file.seek(0)
        return dict(_Unpickler(file, shared).load()) if succeeded else {}

    with tempfile.TemporaryFile() as file:
        with warnings.catch_warnings():
            # Python warns of any other thread, such as the one that only waits for a signal.
            warnings.simplefilter("ignore", DeprecationWarning)
            child = os.fork()
        if child == 0:
            _work_and_exit(work, shared, file)
        try:
            yield wait
        finally:
            if child:
                with suppress(ProcessLookupError, ChildProcessError):
                    os.kill(child, signal.SIGKILL)
                    os.waitpid(child, 0)


def _work_and_exit(work: Callable[[], object], shared: Sequence[object], file: IO[bytes]) -> NoReturn:
    try:
        for number in (signal.SIGINT, signal.SIGTERM):
            signal.signal(number, signal.SIG_DFL)
        gc.freeze()  # A collection would copy every page that holds one of the parent's objects.
        time.sleep(_SECONDS_ALONE)
        _Pickler(file, shared).dump(work())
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
