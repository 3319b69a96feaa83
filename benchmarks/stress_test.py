"""The time and memory of the default stress test, from an empty results folder, and its figures by cell.

    python benchmarks/stress_test.py [--out DIR]

Corpora are fetched first, outside the timing. Memory is the resident memory of all processes together.
"""

import argparse
import contextlib
import json
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import psutil

BENCH = [sys.executable, "-m", "umtbench"]


def resident_bytes(root: psutil.Process) -> int:
    total = 0
    for process in [root, *root.children(recursive=True)]:
        with contextlib.suppress(psutil.NoSuchProcess):
            total += process.memory_info().rss
    return total


def measure(out: Path) -> tuple[float, int]:
    """The seconds and peak bytes of one run."""
    started, peak = time.monotonic(), 0
    run = psutil.Popen(
        [*BENCH, "run", "suite=stress-test", "system=artetxe", f"out={out}"], stdout=sys.stderr
    )
    while run.poll() is None:
        peak = max(peak, resident_bytes(run))
        time.sleep(0.2)
    if run.returncode:
        raise SystemExit(f"the run ended with status {run.returncode}")
    return time.monotonic() - started, peak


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
    out = parser.parse_args().out
    if out.exists():
        raise SystemExit(f"{out} exists, and finished work is never done twice; choose a new --out")
    with tempfile.TemporaryDirectory() as elsewhere:
        subprocess.run(
            [*BENCH, "data", "suite=stress-test", "fetch=true"], cwd=elsewhere, check=True, stdout=sys.stderr
        )
    seconds, peak = measure(out)
    print(f"{seconds / 60:.1f} minutes and {peak / 1e9:.2f} GB on {psutil.cpu_count()} cores\n")
    print(
        *table(json.loads(subprocess.check_output([*BENCH, "results", f"out={out}", "format=json"]))),
        sep="\n",
    )


if __name__ == "__main__":
    main()
