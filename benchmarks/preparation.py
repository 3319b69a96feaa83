"""How the time and memory of preparing a cell grow with its corpus.

The corpus is Europarl, repeated. Each copy has its letters replaced by another cipher, so that the copies are
not near duplicates. The cell is `disjoint`, so every line is deduplicated, and searched for near duplicates
of the tests and of the other half.
"""

import random
from collections.abc import Iterator
from functools import partial
from itertools import count
from pathlib import Path
from string import ascii_lowercase

from benchmarks.common.costs import BENCH, Cost, command_cost
from benchmarks.common.measurement import Blocks
from benchmarks.common.runs import write_suite
from benchmarks.common.tables import gigabytes, table
from benchmarks.common.workspace import Workspace, code_hash, kept
from umtbench.common.folders import temporary_folder
from umtbench.common.text import read_lines

MILLIONS = (3, 12, 100)


def ciphered_copies(sources: list[str], targets: list[str]) -> Iterator[tuple[str, str]]:
    for copy in count():
        cipher = str.maketrans(ascii_lowercase, "".join(random.Random(copy).sample(ascii_lowercase, 26)))
        for source, target in zip(sources, targets, strict=True):
            yield source.translate(cipher), target.translate(cipher)


def generate(data: Path, folder: Path, tokens: int) -> Path:
    """Write a corpus and its suite, and return the suite. English, the shorter side, has `tokens` tokens."""
    sides = {code: read_lines(data / "europarl" / f"train.{code}.xz") for code in ("fr", "en")}
    with (folder / "train.fr").open("wb") as french, (folder / "train.en").open("wb") as english:
        for source, target in ciphered_copies(sides["fr"], sides["en"]):
            french.write(f"{source}\n".encode())
            english.write(f"{target}\n".encode())
            if (tokens := tokens - len(target.split())) <= 0:
                break
    suite = {
        "name": "large",
        "corpora": {"large": {"parallel": True, "files": {code: f"train.{code}" for code in sides}}},
        "cells": [{"pair": "fr-en", "condition": "disjoint", "corpus": "large"}],
    }
    return write_suite(folder / "suite.yaml", suite)


def prepare(space: Workspace, millions: int) -> Cost:
    with temporary_folder(parent=space.folder("preparation")) as folder:
        suite = generate(space.data, folder, millions * 10**6)
        return command_cost(*BENCH, "data", f"suite={suite}", "fetch=true", f"out={folder / 'runs'}")


def measure(space: Workspace) -> Blocks:
    """The table is written after each size but the first."""
    rows = []
    for millions in MILLIONS:
        record = space.work / f"preparation/{millions}M.json"
        cost = Cost(*kept(record, code_hash(), partial(prepare, space, millions)))
        times = [f"{cost.cpu_seconds:,.0f}", f"{cost.cpu_seconds / millions:.1f}"]
        rows.append([f"{millions}M", *times, gigabytes(cost.memory)])
        if len(rows) > 1:
            header = ["Tokens in each language", "CPU seconds", "For each million", "Peak memory"]
            yield "preparation", table(header, rows)
