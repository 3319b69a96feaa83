"""A database that spills to disk, so that preparing text takes the same memory at any size."""

import shutil
import tempfile
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager, suppress
from itertools import count, islice
from pathlib import Path
from typing import Any, TypeVar

import numpy as np

from umtbench.common import locks
from umtbench.common.errors import InputError
from umtbench.common.processes import available_cores

MEMORY_MB = 400
BATCH_ROWS = 20_000
_MOST_THREADS = 2  # Each needs its own share of the memory.

_Item = TypeVar("_Item")


def batches(items: Iterable[_Item]) -> Iterator[list[_Item]]:
    rest = iter(items)
    return iter(lambda: list(islice(rest, BATCH_ROWS)), [])


class Engine:
    def __init__(self, connection: Any) -> None:
        self._connection, self._numbers = connection, count()

    def table(self, columns: str) -> str:
        """The name of a new table."""
        name = f"t{next(self._numbers)}"
        self.run(f"CREATE TABLE {name} ({columns})")
        return name

    def table_of(self, numbers: Iterable[int]) -> str:
        """With the one column `value`."""
        name = self.table("value BIGINT")
        self.append(name, {"value": np.fromiter(numbers, np.int64)})
        return name

    def append(self, table: str, columns: Mapping[str, Sequence[str] | np.ndarray]) -> None:
        """The columns go in the table's order."""
        arrays = {
            name: v if isinstance(v, np.ndarray) else np.array(v, object) for name, v in columns.items()
        }
        self._connection.register("batch", arrays)
        self.run(f"INSERT INTO {table} SELECT * FROM batch")
        self._connection.unregister("batch")

    def run(self, query: str) -> list[tuple[Any, ...]]:
        return list(self._connection.execute(query).fetchall())

    def value(self, query: str) -> Any:
        return self.run(query)[0][0]

    def stream(self, query: str) -> Iterator[tuple[Any, ...]]:
        with self._connection.cursor() as cursor:
            cursor.execute(query)
            while rows := cursor.fetchmany(BATCH_ROWS):
                yield from rows

    def hash_ordered(self, query: str) -> Iterator[str]:
        """Its column `line`, in a fixed pseudo-random order that depends on nothing but each line."""
        return (line for (line,) in self.stream(f"SELECT line FROM ({query}) ORDER BY unhex(sha256(line))"))


@contextmanager
def open_engine(scratch: Path) -> Iterator[Engine]:
    """It spills into a folder in `scratch`, and first removes any that a killed process left."""
    import duckdb

    with ExitStack() as stack:
        with locks.acquire(scratch / "lock"):
            for stale in scratch.glob("spill-*"):
                with suppress(BlockingIOError), locks.acquire(stale / "lock", wait=False):
                    shutil.rmtree(stale, ignore_errors=True)
            folder = Path(tempfile.mkdtemp(prefix="spill-", dir=scratch))
            stack.enter_context(locks.acquire(folder / "lock"))
        stack.callback(shutil.rmtree, folder, ignore_errors=True)
        settings: dict[str, Any] = {
            "memory_limit": f"{MEMORY_MB}MB",
            "temp_directory": str(folder / "blocks"),
            "threads": min(_MOST_THREADS, available_cores()),
            "autoinstall_known_extensions": False,
        }
        connection = stack.enter_context(duckdb.connect(config=settings))
        connection.execute("SET enable_progress_bar = false")
        try:
            yield Engine(connection)
        except (duckdb.IOException, duckdb.OutOfMemoryException) as error:
            cause = str(error).splitlines()[0]
            raise InputError(
                f"cannot prepare text in {scratch}; check that its disk has room ({cause})"
            ) from error
        except RuntimeError as error:  # DuckDB turns Ctrl-C into this.
            raise KeyboardInterrupt if "interrupted" in str(error) else error from None
