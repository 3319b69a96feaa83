"""The time and memory of the default stress test, from an empty results folder, and its figures by cell.

    python benchmarks/stress_test.py [--out DIR] [--runtime docker]

Corpora are fetched first, outside the timing. Memory is the resident memory of all processes together,
which leaves out containers.
"""

import argparse
import contextlib
import json
import subprocess
import sys
import tempfile
import time
import timeit
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from statistics import median
from typing import Any

import psutil

BENCH = [sys.executable, "-m", "umtbench"]
RUN = ["run", "suite=stress-test", "system=artetxe"]


def resident_bytes(root: psutil.Process) -> int:
    total = 0
    for process in [root, *root.children(recursive=True)]:
        with contextlib.suppress(psutil.NoSuchProcess):
            total += process.memory_info().rss
    return total


def measure(words: list[str]) -> tuple[float, int]:
    """The seconds and peak bytes of one run."""
    started, peak = time.monotonic(), 0
    run = psutil.Popen([*BENCH, *words], stdout=sys.stderr)
    while run.poll() is None:
        peak = max(peak, resident_bytes(run))
        time.sleep(0.2)
    if run.returncode:
        raise SystemExit(f"the run ended with status {run.returncode}")
    return time.monotonic() - started, peak


def median_seconds(*words: str, runs: int) -> float:
    call = partial(subprocess.run, [*BENCH, *words], check=True, capture_output=True)
    return median(timeit.repeat(call, number=1, repeat=runs))


def table(rows: list[dict[str, Any]]) -> Iterator[str]:
    yield "| Cell | System | Floor | BLEU by stage | Final BLEU | chrF | BLI by seed |"
    yield "|---|---|--:|---|--:|--:|---|"
    for last in (row for row in rows if row["final"] and row["headline"] and row["system"] != "copy"):
        own = [row for row in rows if (row["cell"], row["system"]) == (last["cell"], last["system"])]
        stages = ", ".join(f"{row['bleu']:.1f}" for row in own if row["headline"] and row["bleu"] is not None)
        by_seed = {row["seed"]: row["bli"] for row in own if row["bli"] is not None}
        bli = ", ".join(f"{by_seed[seed]:.1f}" for seed in sorted(by_seed))
        figures = f"{last['floor_bleu']:.1f} | {stages} | {last['bleu']:.1f} | {last['chrf']:.1f} | {bli}"
        yield f"| `{last['cell']}` | {last['system']} | {figures} |"


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--out", type=Path, default=Path("runs/stress-test"))
    parser.add_argument("--runtime", default="local")
    arguments = parser.parse_args()
    out, words = arguments.out, [*RUN, f"out={arguments.out}", f"runtime={arguments.runtime}"]
    if out.exists():
        raise SystemExit(f"{out} exists, and finished work is never done twice; choose a new --out")
    with tempfile.TemporaryDirectory() as elsewhere:
        subprocess.run(
            [*BENCH, "data", "suite=stress-test", "fetch=true"], cwd=elsewhere, check=True, stdout=sys.stderr
        )
    seconds, peak = measure(words)
    print(f"{seconds / 60:.1f} minutes and {peak / 1e9:.2f} GB on {psutil.cpu_count()} cores")
    print(f"Again, with nothing to do: {median_seconds(*words, runs=3):.1f} s")
    print(f"bench --help: {median_seconds('--help', runs=9):.2f} s\n")
    print(
        *table(json.loads(subprocess.check_output([*BENCH, "results", f"out={out}", "format=json"]))),
        sep="\n",
    )


if __name__ == "__main__":
    main()
