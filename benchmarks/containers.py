"""Compares the time of a container job with the time of starting its two containers by hand.

The system does almost nothing, and jobs run one at a time. Its image is built before the timing.
"""

import json
import os

from benchmarks.common.costs import BENCH, quiet_seconds
from benchmarks.common.measurement import Blocks
from benchmarks.common.runs import write_suite
from benchmarks.common.tables import table
from benchmarks.common.workspace import Workspace
from umtbench.api import load_results
from umtbench.common.folders import fresh_folder
from umtbench.common.text import write_lines
from umtbench.runtimes.apptainer.store import ImageStore

JOBS = 10
DOCKERFILE = ["ARG BASE_IMAGE=python:3.11-slim-bookworm", "FROM ${BASE_IMAGE}"]
# Both commands take the seed, or else all seeds would share one run of them.
MANIFEST = {
    "name": "idle",
    "supervision": "none",
    "train": "true {seed}",
    "translate": "env SEED={seed} cp {input} {output}",
}
SUITE = {
    "name": "idle",
    "near_duplicates": "keep",  # The lines differ only in a number.
    "corpora": {"text": {"parallel": True, "files": {"fr": "fr.txt", "en": "en.txt"}}},
    "cells": [{"pair": "fr-en", "condition": "disjoint", "corpus": "text"}],
}


def bare_command(runtime: str, image: str) -> list[str]:
    if runtime == "docker":
        return ["docker", "run", "--rm", "--network=none", image, "true"]
    store = ImageStore()
    stored = store.find(image)
    assert stored
    as_root = ["--userns"] if os.geteuid() == 0 else []  # as for a job
    options = ["--containall", "--net", "--network=none", *as_root]
    return ["apptainer", "exec", *options, str(store.rootfs(stored)), "true"]


def measure(space: Workspace, runtime: str) -> Blocks:
    folder = fresh_folder(space.work / runtime)
    write_lines(folder / "idle/Dockerfile", DOCKERFILE)
    write_lines(folder / "idle/system.yaml", [json.dumps(MANIFEST)])
    suite = write_suite(folder / "suite.yaml", SUITE)
    for language in ("fr", "en"):
        write_lines(folder / f"{language}.txt", (f"{language} line number {n}" for n in range(10_000)))

    def run(out: str, runtime: str, seeds: int) -> float:
        keys = {
            "suite": suite,
            "system": folder / "idle",
            "out": folder / out,
            "runtime": runtime,
            "seeds": seeds,
        }
        return quiet_seconds(*BENCH, "run", "jobs=1", *(f"{key}={value}" for key, value in keys.items()))

    run("built", runtime, 1)
    local, one, more = run("local", "local", 1), run("one", runtime, 1), run("more", runtime, 1 + JOBS)
    command = bare_command(runtime, str(load_results(folder / "one")[0].image))
    bare = sum(quiet_seconds(*command) for _ in range(2 * JOBS)) / JOBS
    by_hand = f"{bare:.2f} s for `{' '.join(command[:2])}` twice"
    rows = [
        ["Each additional job, which uses two containers", f"{(more - one) / JOBS:.2f} s", by_hand],
        ["A whole run of one job, with its report", f"{one:.2f} s", f"{local:.2f} s with `runtime=local`"],
    ]
    yield runtime, table(["What", f"With `runtime={runtime}`", "For comparison"], rows)
