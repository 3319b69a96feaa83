"""Timing one of our stages beside a peer, which is the standard tool for the same work."""

import os
import subprocess
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from itertools import chain
from pathlib import Path
from statistics import median

import numpy as np

from benchmarks.common.costs import timed
from benchmarks.common.tables import table
from benchmarks.common.workspace import kept
from umtbench.common import digest
from umtbench.common.text import read_lines, write_lines
from umtbench.runtimes.machine import this_machine
from umtkit.ragged import Ragged

RUNS = 3


@dataclass(frozen=True)
class PeerFolder:
    """The folder in which a peer and our stage read their input and write their output."""

    path: Path

    def __truediv__(self, name: str) -> Path:
        return self.path / name

    def call(self, *words: object, stdin: str | None = None, to: str = "stdout") -> None:
        """Run a program here, with the files `stdin` and `to` as its input and output."""
        with (
            (self / (stdin or os.devnull)).open("rb") as source,
            (self / to).open("wb") as output,
            (self / "peers.log").open("ab") as log,
        ):
            command = list(map(str, words))
            if subprocess.run(command, cwd=self.path, stdin=source, stdout=output, stderr=log).returncode:
                raise RuntimeError(f"{' '.join(command)} failed; see {log.name}")

    def once(self, name: str, inputs: Sequence[str], work: Callable[[], object]) -> float:
        """The CPU seconds of a slow peer. It runs again only for other input files or another processor."""
        key = [this_machine(()).processor, *(digest.of_file(self / file) for file in inputs)]
        return float(kept(self / f"{name}.seconds.json", key, lambda: timed(work)))

    def write(self, name: str, text: Ragged) -> None:
        """Peers get each word as its number, so that no tokeniser or escaping differs."""
        write_lines(self / name, (" ".join(map(str, row)) for row in text))

    def read(self, name: str) -> Ragged:
        lines = read_lines(self / name)
        values = np.fromiter(map(int, chain.from_iterable(map(str.split, lines))), np.int32)
        return Ragged.from_lengths(values, np.array([line.count(" ") + 1 if line else 0 for line in lines]))


def repeated(work: Callable[[], object]) -> list[float]:
    return [timed(work) for _ in range(RUNS)]


@dataclass(frozen=True)
class Speeds:
    """A row of a table. The times are the CPU seconds of each run."""

    stage: str
    peer: str
    theirs: Sequence[float]
    ours: Sequence[float]
    quality: str


def speed_table(rows: Iterable[Speeds]) -> str:
    def shown(seconds: float) -> str:
        return f"{seconds:,.0f}" if seconds >= 100 else f"{seconds:.3g}"

    def entries(row: Speeds) -> list[str]:
        theirs, ours = median(row.theirs), median(row.ours)
        runs = f"{len(row.theirs)}, {len(row.ours)}"
        return [row.stage, row.peer, runs, shown(theirs), shown(ours), f"{theirs / ours:.1f}", row.quality]

    times = ["Runs: the peer's, ours", "Peer's seconds", "Our seconds", "Ratio"]
    return table(["Stage", "Peer", *times, "Quality: ours, then the peer's"], map(entries, rows))
