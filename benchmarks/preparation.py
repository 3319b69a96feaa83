"""Time and memory of preparing 10 and 100 million tokens a side.

    python benchmarks/preparation.py DATA [--millions 10 100] [--out DIR]

The corpus is Europarl, repeated. Each copy has its letters replaced by another cipher, so that the copies are
not near duplicates. The cell is `disjoint`, so every line is deduplicated, and searched for near duplicates
of the tests and of the other half.
"""

import argparse
import json
import os
import random
import shutil
import sys
import time
from collections.abc import Iterator
from itertools import count
from pathlib import Path
from string import ascii_lowercase

from umtbench.common.text import read_lines


def ciphered_copies(sources: list[str], targets: list[str]) -> Iterator[tuple[str, str]]:
    for copy in count():
        cipher = str.maketrans(ascii_lowercase, "".join(random.Random(copy).sample(ascii_lowercase, 26)))
        for source, target in zip(sources, targets, strict=True):
            yield source.translate(cipher), target.translate(cipher)


def generate(data: Path, folder: Path, tokens: int) -> Path:
    """Write a corpus and its suite, and return the suite. English, the shorter side, has `tokens` tokens."""
    sides = {code: read_lines(data / "europarl" / f"train.{code}.xz") for code in ("fr", "en")}
    folder.mkdir(parents=True)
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
    (folder / "suite.yaml").write_text(json.dumps(suite))
    return folder / "suite.yaml"


def prepare(suite: Path) -> tuple[float, float, float]:
    """Prepare the suite's cell, and return the seconds, CPU seconds and peak gigabytes that it took."""
    keys = [f"suite={suite}", "fetch=true", f"out={suite.parent / 'runs'}"]
    command = [sys.executable, "-m", "umtbench", "data", *keys]
    started = time.monotonic()
    _, status, usage = os.wait4(os.posix_spawn(sys.executable, command, os.environ), 0)
    if status:
        sys.exit("the preparation failed")
    return time.monotonic() - started, usage.ru_utime + usage.ru_stime, usage.ru_maxrss * 1024 / 1e9


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("data", type=Path)
    parser.add_argument("--millions", type=int, nargs="+", default=[10, 100])
    parser.add_argument("--out", type=Path, default=Path("runs/preparation"))
    arguments = parser.parse_args()
    costs = []
    for millions in arguments.millions:
        folder = arguments.out / f"{millions}M"
        costs.append(prepare(generate(arguments.data, folder, millions * 10**6)))
        shutil.rmtree(folder)
    print("| Tokens a side | Seconds | CPU seconds | Peak memory |\n|---|--:|--:|--:|")
    for millions, (seconds, cpu, memory) in zip(arguments.millions, costs, strict=True):
        print(f"| {millions}M | {seconds:.0f} | {cpu:.0f} | {memory:.2f} GB |")
    print(
        "| Growth |",
        *(f"{last / first:.1f} times |" for first, last in zip(costs[0], costs[-1], strict=True)),
    )


if __name__ == "__main__":
    main()
