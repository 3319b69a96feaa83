"""A DuckDB database that spills to disk, so that preparing text takes the same memory at any size."""

import errno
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
_MAX_THREADS = 2  # Each thread needs its own share of the memory.

_Item = TypeVar("_Item")


def batches(items: Iterable[_Item]) -> Iterator[list[_Item]]:
    rest = iter(items)
    return iter(lambda: list(islice(rest, BATCH_ROWS)), [])


class Database:
    def __init__(self, connection: Any, folder: Path) -> None:
        self._connection, self._numbers = connection, count()
        self.folder = folder
        """For other temporary files. It is removed with the database."""

    def create_table(self, columns: str) -> str:
        """Create a table, and return its name."""
        name = f"t{next(self._numbers)}"
        self.run(f"CREATE TABLE {name} ({columns})")
        return name

    def create_number_table(self, numbers: Iterable[int]) -> str:
        """Create a table of these numbers, and return its name."""
        name = self.create_table("value BIGINT")
        self.append(name, {"value": np.fromiter(numbers, np.int64)})
        return name

    def append(self, table: str, columns: Mapping[str, Sequence[str] | np.ndarray]) -> None:
        """Add rows to a table. `columns` must be in the table's order."""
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
        """The query's column `line`, in a fixed pseudo-random order that depends only on each line."""
        return (line for (line,) in self.stream(f"SELECT line FROM ({query}) ORDER BY unhex(sha256(line))"))


@contextmanager
def open_database(scratch: Path) -> Iterator[Database]:
    """Open a database that spills into a folder in `scratch`. Folders of killed processes are removed."""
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
            "threads": min(_MAX_THREADS, available_cores()),
            "autoinstall_known_extensions": False,
        }
        connection = stack.enter_context(duckdb.connect(config=settings))
        connection.execute("SET enable_progress_bar = false")
        try:
            yield Database(connection, folder)
        except (duckdb.IOException, duckdb.OutOfMemoryException, OSError) as error:
            if isinstance(error, OSError) and error.errno not in (errno.ENOSPC, errno.EDQUOT):
                raise
            cause = str(error).splitlines()[0]
            message = f"cannot prepare text in {scratch}; check that its disk has room ({cause})"
            raise InputError(message) from error
        except RuntimeError as error:  # DuckDB turns Ctrl-C into this.
            raise KeyboardInterrupt if "interrupted" in str(error) else error from None
