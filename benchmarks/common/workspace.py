"""The folders that measurements read and write, and the results that they keep for the next time."""

import json
import subprocess
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any, BinaryIO

from umtbench.common import digest
from umtbench.common.atomic import write_text
from umtbench.common.locks import acquire

ROOT = Path(__file__).resolve().parents[2]
MEASURED_CODE = ("harness", "systems", "suites", "reports", ":!reports/leaderboard")


@dataclass(frozen=True)
class Workspace:
    data: Path
    peers: Path
    work: Path
    jobs: int | None = None

    def folder(self, name: str) -> Path:
        (self.work / name).mkdir(parents=True, exist_ok=True)
        return self.work / name

    def lock(self, name: str) -> BinaryIO:
        """Wait until no other measurement holds this name. Closing the file releases it."""
        return acquire(self.work / "locks" / name)


def git(*words: str, checkout: Path = ROOT) -> str:
    return subprocess.check_output(["git", *words], cwd=checkout, text=True).strip()


@cache
def code_hash() -> str:
    """A hash of the code that is measured. A commit that changes only docs or benchmarks keeps it."""
    names = git("ls-files", "-z", "--cached", "--others", "--exclude-standard", "--", *MEASURED_CODE)
    paths = [ROOT / name for name in sorted(names.split("\0"))]
    return digest.of_values([digest.of_file(path) for path in paths if path.is_file()])


def kept(path: Path, key: object, compute: Callable[[], object]) -> Any:
    """The result of `compute` as JSON. It is stored in `path`, and computed again only for another `key`."""
    wanted = digest.of_values(key)
    if not path.exists() or json.loads(path.read_bytes())["key"] != wanted:
        # The work may overwrite files that belong to the earlier result, and then fail.
        path.unlink(missing_ok=True)
        write_text(path, json.dumps({"key": wanted, "result": compute()}))
    return json.loads(path.read_bytes())["result"]
