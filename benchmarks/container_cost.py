"""Compares the time of a container job with the time of starting its two containers by hand.

    python benchmarks/container_cost.py [--jobs 10] [--runtime docker|apptainer]

The system does almost nothing, and jobs run one at a time. Its image is built before the timing.
"""

import argparse
import json
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from umtbench.api import load_results
from umtbench.common.text import write_lines
from umtbench.runtimes.apptainer.store import ImageStore

DOCKERFILE = ["ARG BASE_IMAGE=python:3.11-slim-bookworm", "FROM ${BASE_IMAGE}"]
MANIFEST = {"name": "idle", "supervision": "none", "train": "true", "translate": "cp {input} {output}"}
SUITE = {
    "name": "idle",
    "near_duplicates": "keep",  # The lines differ only in a number.
    "corpora": {"text": {"parallel": True, "files": {"fr": "fr.txt", "en": "en.txt"}}},
    "cells": [{"pair": "fr-en", "condition": "disjoint", "corpus": "text"}],
}


def time_command(*words: object) -> float:
    started = time.monotonic()
    subprocess.run(list(map(str, words)), check=True, capture_output=True)
    return time.monotonic() - started


def bare_command(runtime: str, image: str) -> list[str]:
    if runtime == "docker":
        return ["docker", "run", "--rm", "--network=none", image, "true"]
    store = ImageStore()
    stored = store.find(image)
    assert stored
    return ["apptainer", "exec", "--containall", "--net", "--network=none", str(store.rootfs(stored)), "true"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--jobs", type=int, default=10)
    parser.add_argument("--runtime", choices=["docker", "apptainer"], default="docker")
    options = parser.parse_args()
    jobs, runtime = options.jobs, options.runtime
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        write_lines(folder / "idle/Dockerfile", DOCKERFILE)
        write_lines(folder / "idle/system.yaml", [json.dumps(MANIFEST)])
        write_lines(folder / "suite.yaml", [json.dumps(SUITE)])
        for language in ("fr", "en"):
            write_lines(folder / f"{language}.txt", (f"{language} line number {n}" for n in range(10_000)))

        def run(out: str, runtime: str, seeds: int) -> float:
            keys = {"suite": folder / "suite.yaml", "system": folder / "idle", "out": folder / out}
            words = [f"runtime={runtime}", f"seeds={seeds}", *(f"{key}={path}" for key, path in keys.items())]
            return time_command(sys.executable, "-m", "umtbench", "run", "jobs=1", *words)

        run("built", runtime, 1)
        local, one, more = run("local", "local", 1), run("one", runtime, 1), run("more", runtime, 1 + jobs)
        command = bare_command(runtime, str(load_results(folder / "one")[0].image))
        bare = sum(time_command(*command) for _ in range(2 * jobs)) / jobs
    job = (more - one) / jobs
    print(f"A further job takes {job:.2f} s, and two bare containers {bare:.2f} s: {job / bare:.1f} times.")
    print(f"A run of one job, with its report, takes {one:.2f} s, and {local:.2f} s with runtime=local.")


if __name__ == "__main__":
    main()
