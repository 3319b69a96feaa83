"""`artetxe`'s SMT stages: time and memory by stage, at the small tier's size and at ten times that.

    python benchmarks/stages.py DATA [--only RUN ...] [--threads 2] [--out DIR]

Memory is the training process's resident size, mapped files included, sampled 20 times a second.
"""

import argparse
import json
import re
import sys
import time
from collections import Counter
from contextlib import suppress
from pathlib import Path

import psutil

from umtbench.api import load_results

RUNS: dict[str, dict[str, object]] = {
    "small": {"condition": "disjoint", "max_tokens": 300_000},
    "disjoint": {"condition": "disjoint"},
    "novels": {"condition": "different-domain", "target_corpus": "novels"},
}
STAGES = {
    "Text": "^$",
    "Embeddings": ".*_embeddings",
    "Mapping": "mapping",
    "Language models": ".*_lm",
    "Induction": "induction",
    "Tuning": "tuning",
    "Refinement": r"(refinement|reverse)_\d+",
}
_SAMPLE_SECONDS = 0.05


def write_suite(data: Path, folder: Path, cell: dict[str, object]) -> Path:
    def files(pattern: str, codes: tuple[str, ...] = ("fr", "en")) -> dict[str, object]:
        return {"files": {code: str(data.resolve() / pattern.format(code)) for code in codes}}

    common = {"pair": "fr-en", "corpus": "europarl", "test": "test", "dev": "dev", "dictionary": "extracted"}
    suite = {
        "name": "europarl",
        "corpora": {
            "europarl": {"parallel": True, **files("europarl/train.{}.xz")},
            "novels": files("novels/novels.{}.xz", ("en",)),
        },
        "tests": {name: files(f"europarl/{name}.{{}}") for name in ("test", "dev")},
        "cells": [common | cell],
    }
    folder.mkdir(parents=True)
    (folder / "suite.yaml").write_text(json.dumps(suite))
    return folder / "suite.yaml"


def current_stage(log: Path) -> str:
    names = reversed(["", *re.findall(r"^\S+ (\w+)$", log.read_text(), re.MULTILINE)])
    return next(stage for name in names for stage, pattern in STAGES.items() if re.fullmatch(pattern, name))


def measure(suite: Path, threads: int) -> dict[str, str]:
    """A column of the table."""
    out, seconds, peaks = suite.parent / "runs", dict.fromkeys(STAGES, 0.0), Counter[str]()
    keys = [f"suite={suite}", "system=artetxe", "seeds=1", f"threads={threads}", f"out={out}"]
    run = psutil.Popen([sys.executable, "-m", "umtbench", "run", *keys], stdout=sys.stderr)
    started = last = time.monotonic()
    trainer, whole = None, 0
    while run.poll() is None:
        time.sleep(_SAMPLE_SECONDS)
        elapsed, last = time.monotonic() - last, time.monotonic()
        with suppress(psutil.Error):
            size = run.memory_info().rss
            if not any(seconds.values()):
                trainer = next((p for p in run.children(recursive=True) if "artetxe.py" in p.cmdline()), None)
            whole = max(whole, size)
            if trainer:
                stage, own = (
                    current_stage(next(out.glob("trainings/*/logs/train.log"))),
                    trainer.memory_info().rss,
                )
                seconds[stage] += elapsed
                peaks[stage], whole = max(peaks[stage], own), max(whole, size + own)
    if run.returncode:
        sys.exit("the run failed")
    rows = load_results(out)
    final, bli = next(row for row in rows if row.final), max(row.bli or 0 for row in rows)
    stored = {path.stat().st_ino: path.stat().st_size for path in out.glob("trainings/*/work/model/**/*")}
    whole = max(whole, final.peak_memory or 0)
    return {stage: f"{seconds[stage]:.0f} s, {peaks[stage] / 1e9:.2f} GB" for stage in STAGES} | {
        "The whole command": f"{(last - started) / 60:.1f} min, {whole / 1e9:.2f} GB",
        "Model on disk": f"{sum(stored.values()) / 1e9:.2f} GB",
        "BLEU; floor; BLI": f"{final.bleu:.1f}; {final.floor_bleu:.1f}; {bli:.1f}%",
    }


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("data", type=Path)
    parser.add_argument("--only", nargs="+", choices=RUNS, default=list(RUNS))
    parser.add_argument("--threads", type=int, default=2)
    parser.add_argument("--out", type=Path, default=Path("runs/stages"))
    arguments = parser.parse_args()
    columns = {
        name: measure(write_suite(arguments.data, arguments.out / name, RUNS[name]), arguments.threads)
        for name in arguments.only
    }
    print("| Stage |", *(f"`{name}` |" for name in columns))
    print("|---|" + "--:|" * len(columns))
    for row in next(iter(columns.values())):
        print(f"| {row} |", *(f"{column[row]} |" for column in columns.values()))


if __name__ == "__main__":
    main()
