"""Running systems through the harness, and picking rows from their results."""

import json
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

from benchmarks.common.workspace import Workspace
from umtbench.api import Row, RunSettings, run_suite
from umtbench.common.atomic import write_text
from umtbench.common.config import read_yaml
from umtbench.common.locations import SYSTEMS


def run(space: Workspace, suite: str | Path, system: str, out: Path, **keys: Any) -> list[Row]:
    """By default with seed 1 and without baselines. Finished jobs are reused, and a failed job raises."""
    given = {"suite": str(suite), "system": system, "out": out, "jobs": space.jobs}
    return checked(run_suite(RunSettings.model_validate(given | {"seeds": 1, "baselines": False} | keys)))


def checked(rows: list[Row]) -> list[Row]:
    for row in rows:
        if row.status != "ok":
            raise RuntimeError(
                f"{row.system} on {row.cell} is {row.status}: {row.error}\n{row.log_tail or ''}"
            )
    return rows


def select(rows: Iterable[Row], **fields: object) -> list[Row]:
    return [row for row in rows if all(getattr(row, name) == value for name, value in fields.items())]


def stages(rows: Iterable[Row], **fields: object) -> list[Row]:
    """The rows of every stage on the headline test."""
    return select(rows, headline=True, **fields)


def finals(rows: Iterable[Row], **fields: object) -> list[Row]:
    """The rows of the last stage on the headline test."""
    return stages(rows, final=True, **fields)


def final(rows: Iterable[Row], **fields: object) -> Row:
    [row] = finals(rows, **fields)
    return row


def default_params(system: str) -> dict[str, Any]:
    return dict(read_yaml(SYSTEMS / system / "system.yaml").get("params", {}))


def bench_keys(params: Mapping[str, object]) -> Sequence[str]:
    """A system's parameters as words of the command line."""
    return [f"system.{name}={json.dumps(value)}" for name, value in params.items()]


def write_suite(path: Path, suite: Mapping[str, object]) -> Path:
    write_text(path, json.dumps(suite, indent=1, default=str))
    return path
