"""Runs and times the studies of Turchi et al.: all six at the small tier, or the first four on Europarl.

    python benchmarks/studies.py small [--system pbsmt] [--only SUITE ...] [--sweep NAME ...] [--out DIR]
    python benchmarks/studies.py europarl --data DATA [--only SUITE ...] [--sweep NAME ...] [--out DIR]

For each study, the script prints the report's table of the paper's claims and the measured results. An
interrupted run is resumed, so start from an empty folder to measure the time.
"""

import argparse
import json
import time
from pathlib import Path
from typing import Any

from umtbench.api import RunSettings, run_suite, write_report
from umtbench.common.config import read_yaml
from umtbench.suite.loader import bundled_suites

SUITES = ["learning-curve", "tm-vs-lm", "phrase-length", "unlearning", "dev-size", "test-size"]
SHARES = ["3.125%", "6.25%", "12.5%", "25%", "50%", "100%"]
EUROPARL_AXES: dict[str, dict[str, object]] = {
    "learning-curve": {"lines": SHARES},
    "tm-vs-lm": {"lines": SHARES[2:], "lm_lines": SHARES[2:]},
    "phrase-length": {"lines": "25%"},
    "unlearning": {"lines": "50%"},
}
EUROPARL_DEV_LINES = 500


def write_europarl_suite(name: str, data: Path, folder: Path) -> Path:
    """Write a copy of the suite's small tier with Europarl's text and sizes, and return its path."""
    suite = read_yaml(bundled_suites()[name])
    suite |= suite.pop("tiers")["small"]

    def files(pattern: str) -> dict[str, Any]:
        return {
            "files": {side: str(data.resolve() / "europarl" / pattern.format(side)) for side in ("fr", "en")}
        }

    sweeps = suite["sweep"] if isinstance(suite["sweep"], list) else [suite["sweep"]]
    axes = EUROPARL_AXES[name] | {"dev_lines": EUROPARL_DEV_LINES}
    cell = {"pair": "fr-en", "condition": "supervised", "corpus": "europarl", "part": "all"}
    suite |= {
        "near_duplicates": "keep",  # as in the paper
        "corpora": {"europarl": {"parallel": True, "deduplicate": False, **files("train.{}.xz")}},
        "tests": {"test": files("test.{}"), "dev": files("dev.{}")},
        "cells": [cell | {"test": "test", "dev": "dev"}],
        "sweep": [sweep | {"axes": sweep["axes"] | axes} for sweep in sweeps],
    }
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "suite.yaml").write_text(json.dumps(suite, indent=1))
    return folder / "suite.yaml"


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("text", choices=["small", "europarl"])
    parser.add_argument("--data", type=Path)
    parser.add_argument("--system", default="pbsmt")
    parser.add_argument("--only", nargs="+", choices=SUITES, default=SUITES)
    parser.add_argument("--sweep", nargs="+", default=[], help="only these sweeps of the suite")
    parser.add_argument("--jobs", type=int, help="jobs side by side")
    parser.add_argument("--out", type=Path, default=Path("runs/studies"))
    arguments = parser.parse_args()
    europarl = arguments.text == "europarl"
    if europarl and not arguments.data:
        parser.error("europarl needs --data")
    for name in (name for name in arguments.only if name in EUROPARL_AXES or not europarl):
        folder, started = arguments.out / arguments.text / arguments.system / name, time.monotonic()
        suite = write_europarl_suite(name, arguments.data, folder) if europarl else name
        options = {"system": arguments.system, "sweep": arguments.sweep, "jobs": arguments.jobs}
        rows = run_suite(RunSettings.model_validate({"suite": suite, "out": folder / "runs", **options}))
        page = write_report(folder / "runs")
        failed = len({row.job for row in rows if row.status != "ok"})
        minutes = (time.monotonic() - started) / 60
        print(f"## {name}\n\n{len({row.job for row in rows})} jobs, {failed} failed, {minutes:.1f} minutes\n")
        print((page.parent / "umtbench-files" / "beside-the-paper.md").read_text(), flush=True)


if __name__ == "__main__":
    main()
