"""What a measurement needs, and how it is run.

This module must not import NumPy, which reads its number of threads when it is loaded.
"""

import logging
import multiprocessing
import os
import pkgutil
import shutil
import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from importlib.util import find_spec
from pathlib import Path
from typing import Literal

from benchmarks.common.pages import provenance, write_block
from benchmarks.common.workspace import ROOT, Workspace
from umtbench.common.atomic import write_text
from umtbench.common.locations import data_cache
from umtbench.common.tables import Table
from umtbench.runtimes.gpus import find_gpus

Blocks = Iterator[tuple[str, str]]
"""Names of blocks with their Markdown. Each is written at once, and may be yielded again with more rows."""

_THREAD_VARIABLES = ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS")


@dataclass(frozen=True)
class Measurement:
    name: str
    function: str
    """`MODULE:NAME` of a function that takes a Workspace and `arguments`, and yields Blocks."""
    blocks: Sequence[str]
    minutes: int
    """Rough CPU minutes, if nothing is reused."""
    data: Sequence[str] = ()
    peers: Sequence[str] = ()
    cached: Sequence[str] = ()
    """Paths in the data cache."""
    programs: Sequence[str] = ()
    modules: Sequence[str] = ()
    variables: Sequence[str] = ()
    arguments: Sequence[str] = ()
    one_thread: bool = False
    """True if BLAS and OpenMP get one thread, here and in every peer."""
    wall_time: bool = False
    """True if it reports wall time, and so needs an idle machine."""
    gpu: Literal["unused", "used", "needed"] = "unused"
    """With `used`, it runs on a GPU if the machine has one."""

    def lacks(self, space: Workspace) -> list[str]:
        folders = [("DATA", space.data, self.data), ("PEERS", space.peers, self.peers)]
        folders.append(("BENCH_CACHE", data_cache(), self.cached))
        return [
            *(
                f"{title}/{path}"
                for title, root, paths in folders
                for path in paths
                if not (root / path).exists()
            ),
            *(f"{program} on PATH" for program in self.programs if not shutil.which(program)),
            *(f"the package {module}" for module in self.modules if not find_spec(module)),
            *(f"the variable {name}" for name in self.variables if not os.environ.get(name)),
            *(["a GPU"] if self.gpu == "needed" and not find_gpus() else []),
        ]


@dataclass
class Summary:
    done: list[str] = field(default_factory=list)
    skipped: list[str] = field(default_factory=list)
    failed: list[str] = field(default_factory=list)


def list_measurements(measurements: Sequence[Measurement], space: Workspace) -> str:
    rows = [
        [each.name, str(each.minutes), "yes" if each.wall_time else "", ", ".join(each.lacks(space))]
        for each in measurements
    ]
    return Table(["name", "CPU minutes", "needs an idle machine", "lacks"], rows, ["CPU minutes"]).as_text()


def run_measurements(measurements: Sequence[Measurement], space: Workspace, root: Path = ROOT) -> Summary:
    """Each runs in a new process, so that neither its failure nor its memory affects the next."""
    summary = Summary()
    for measurement in measurements:
        if lacks := measurement.lacks(space):
            print(f"== {measurement.name}: skipped, because it lacks {', '.join(lacks)}", flush=True)
            summary.skipped.append(measurement.name)
            continue
        print(f"== {measurement.name}: started", flush=True)
        process = multiprocessing.get_context("spawn").Process(
            target=_measure, args=(measurement, space, root)
        )
        started = time.monotonic()
        process.start()
        process.join()
        ending = "FAILED" if process.exitcode else "done"
        print(f"== {measurement.name}: {ending} after {time.monotonic() - started:,.0f} s", flush=True)
        (summary.failed if process.exitcode else summary.done).append(measurement.name)
    for title, names in vars(summary).items():
        if names:
            print(f"{title.capitalize()}: {' '.join(names)}")
    return summary


def _measure(measurement: Measurement, space: Workspace, root: Path) -> None:
    if measurement.one_thread:
        os.environ |= dict.fromkeys(_THREAD_VARIABLES, "1")
    logging.basicConfig(format="%(message)s")
    logging.getLogger("umtbench").setLevel(logging.INFO)
    line = provenance([] if measurement.gpu == "unused" else [gpu.uuid for gpu in find_gpus()[:1]])
    for name, text in pkgutil.resolve_name(measurement.function)(space, *measurement.arguments):
        block = f"{text}\n\n{line}"
        print(block, flush=True)
        # With this copy, a fault in the page loses no figure.
        write_text(space.work / "blocks" / f"{name}.md", f"{block}\n")
        write_block(root, name, block)
