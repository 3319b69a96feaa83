"""The time that the harness adds to a container job, beside the same two commands run by `docker run`.

    python benchmarks/container_cost.py [--jobs 10]

The system does next to nothing, and jobs run one at a time. Its image is built before the timing.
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

DOCKERFILE = ["ARG BASE_IMAGE=python:3.11-slim-bookworm", "FROM ${BASE_IMAGE}"]
MANIFEST = {"name": "idle", "supervision": "none", "train": "true", "translate": "cp {input} {output}"}
SUITE = {
    "name": "idle",
    "corpora": {"text": {"parallel": True, "files": {"fr": "fr.txt", "en": "en.txt"}}},
    "cells": [{"pair": "fr-en", "condition": "disjoint", "corpus": "text"}],
}


def seconds(*words: object) -> float:
    started = time.monotonic()
    subprocess.run(list(map(str, words)), check=True, capture_output=True)
    return time.monotonic() - started


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--jobs", type=int, default=10)
    jobs = parser.parse_args().jobs
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        write_lines(folder / "idle/Dockerfile", DOCKERFILE)
        write_lines(folder / "idle/system.yaml", [json.dumps(MANIFEST)])
        write_lines(folder / "suite.yaml", [json.dumps(SUITE)])
        for language in ("fr", "en"):
            write_lines(folder / f"{language}.txt", (f"{language} line number {n}" for n in range(10_000)))

        def run(out: str, runtime: str, seeds: int) -> float:
            keys = {"suite": folder / "suite.yaml", "system": folder / "idle", "out": folder / out}
            words = [f"{key}={value}" for key, value in keys.items()] + [
                f"runtime={runtime}",
                f"seeds={seeds}",
            ]
            return seconds(sys.executable, "-m", "umtbench", "run", "jobs=1", *words)

        run("built", "docker", 1)
        local, one, more = run("local", "local", 1), run("one", "docker", 1), run("more", "docker", 1 + jobs)
        image = load_results(folder / "one")[0].image
        bare = sum(seconds("docker", "run", "--rm", "--network=none", image, "true") for _ in range(2 * jobs))
    each, bare = (more - one) / jobs, bare / jobs
    print(f"A further job takes {each:.2f} s, and `docker run` twice {bare:.2f} s: {each / bare:.1f} times.")
    print(
        f"A whole run of one job, with its report, takes {one:.2f} s, and {local:.2f} s with runtime=local."
    )


if __name__ == "__main__":
    main()
