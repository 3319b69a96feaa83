"""Run the measurements whose data and peers are at hand, and write their tables into the docs."""

import argparse
import sys
from pathlib import Path

from benchmarks.catalogue import MEASUREMENTS
from benchmarks.common.measurement import list_measurements, run_measurements
from benchmarks.common.workspace import ROOT, Workspace


def main() -> int:
    by_name = {measurement.name: measurement for measurement in MEASUREMENTS}
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    parser.add_argument("names", nargs="*", help="only these measurements, in this order")
    parser.add_argument("--data", type=Path, default=ROOT / "build/data", help="the published corpora")
    parser.add_argument("--peers", type=Path, default=ROOT / "build/peers", help="the other tools")
    parser.add_argument("--work", type=Path, default=ROOT / "build/measurements", help="keeps finished work")
    parser.add_argument("--jobs", type=int, help="jobs side by side, where the whole run is not timed")
    parser.add_argument("--list", action="store_true", help="only list them, with their costs and needs")
    options = parser.parse_args()
    if unknown := [name for name in options.names if name not in by_name]:
        parser.error(f"there is no measurement {unknown[0]}; choose from {', '.join(by_name)}")
    space = Workspace(options.data.resolve(), options.peers.resolve(), options.work.resolve(), options.jobs)
    chosen = [by_name[name] for name in options.names or by_name]
    if options.list:
        print(list_measurements(chosen, space))
        return 0
    summary = run_measurements(chosen, space)
    return int(bool(summary.failed or (options.names and summary.skipped)))


if __name__ == "__main__":
    try:
        sys.exit(main())
    except KeyboardInterrupt:
        sys.exit(130)
