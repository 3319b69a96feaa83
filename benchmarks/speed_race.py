"""Helpers for the comparisons of speed.py: timing, running another tool, and writing text as ids."""

import os
import subprocess
import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from itertools import chain
from pathlib import Path
from statistics import median

import numpy as np

from umtbench.common.text import read_lines, write_lines
from umtkit.ragged import Ragged


def cpu_seconds() -> float:
    """The CPU time of this process and its finished children. Other load hardly changes it."""
    return time.process_time() + sum(os.times()[2:4])


@dataclass(frozen=True)
class Times:
    theirs: float
    ours: float

    def row(self, stage: str, peer: str, quality: str) -> str:
        figures = f"{self.theirs:.3g} | {self.ours:.3g} | {self.theirs / self.ours:.1f}"
        return f"| {stage} | {peer} | {figures} | {quality} |"


@dataclass(frozen=True, eq=False)
class Bench:
    data: Path
    out: Path
    peers: Mapping[str, Path]
    runs: int

    def race(
        self,
        theirs: Callable[[], object],
        ours: Callable[[], object],
        clock: Callable[[], float] = cpu_seconds,
    ) -> Times:
        """Median seconds, over rounds that alternate between the two."""

        def timed(work: Callable[[], object]) -> float:
            started = clock()
            work()
            return clock() - started

        rounds = [(timed(theirs), timed(ours)) for _ in range(self.runs)]
        return Times(*map(median, zip(*rounds, strict=True)))

    def call(self, *words: object, stdin: str | None = None, to: str = "stdout") -> None:
        """Run a program in `out`, with the files `stdin` and `to` as its input and output."""
        with (
            (self.out / (stdin or os.devnull)).open("rb") as source,
            (self.out / to).open("wb") as output,
            (self.out / "peers.log").open("ab") as log,
        ):
            subprocess.run(
                list(map(str, words)), cwd=self.out, stdin=source, stdout=output, stderr=log, check=True
            )

    def write(self, name: str, text: Ragged) -> None:
        """Peers get each word as its number, so that no tokeniser or escaping differs."""
        write_lines(self.out / name, (" ".join(map(str, row)) for row in text))

    def read(self, name: str) -> Ragged:
        lines = read_lines(self.out / name)
        values = np.fromiter(map(int, chain.from_iterable(map(str.split, lines))), np.int32)
        return Ragged.from_lengths(values, np.array([line.count(" ") + 1 if line else 0 for line in lines]))
