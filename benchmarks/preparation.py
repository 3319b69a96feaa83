"""Time and memory of preparing 10 and 100 million tokens a side.

    python benchmarks/preparation.py DATA [--millions 10 100] [--out DIR]

The corpus is Europarl, repeated, with a word of its own added to each line. The cell is `parallel` with
`part: all`, so every token is deduplicated, checked against the tests, ordered and written.
"""

import argparse
import json
import os
import shutil
import sys
import time
from itertools import cycle
from pathlib import Path

from umtbench.common.text import read_lines

_LETTERS = str.maketrans("0123456789", "ghijklmnop")


def generate(data: Path, folder: Path, tokens: int) -> Path:
    """Write a corpus and its suite, and return the suite. English, the shorter side, has `tokens` tokens."""
    sides = {code: read_lines(data / "europarl" / f"train.{code}.xz") for code in ("fr", "en")}
    folder.mkdir(parents=True)
    with (folder / "train.fr").open("wb") as french, (folder / "train.en").open("wb") as english:
        for number, (source, target) in enumerate(cycle(zip(*sides.values(), strict=True))):
            word = f"x{number:x}".translate(_LETTERS)
            french.write(f"{source} {word}\n".encode())
            english.write(f"{target} {word}\n".encode())
            if (tokens := tokens - len(target.split()) - 1) <= 0:
                break
    suite = {
        "name": "large",
        "corpora": {"large": {"parallel": True, "files": {code: f"train.{code}" for code in sides}}},
        "cells": [{"pair": "fr-en", "condition": "parallel", "corpus": "large", "part": "all"}],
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
