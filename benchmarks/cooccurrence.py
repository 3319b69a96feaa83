"""`cooc` beside `artetxe`, on Europarl against the novels, and without each of its parts.

python benchmarks/cooccurrence.py stress|parts [--jobs N] [--out DIR]
python benchmarks/cooccurrence.py europarl DATA [--seeds N] [--jobs N] [--out DIR]
"""

import argparse
import logging
from collections.abc import Iterator, Sequence
from pathlib import Path
from statistics import mean
from typing import Any

import stages

from umtbench.api import Row, RunSettings, run_suite

CELLS = ("fr-en/disjoint/manuals", "fr-en/different-domain/manuals+games", "ru-en/disjoint/manuals")
FIRST_TABLE: dict[str, dict[str, object]] = {
    "Spelling and cognates": {"matching_spelling": 0.0, "lexicon_cognates": 0.0},
    "Cognates": {"lexicon_cognates": 0.0},
    "Stems": {"matching_stem": 0},
    "Left and right contexts": {"matching_sides": 0.0},
    "Contexts from the whole line": {"matching_sides": 1.0},
    "Learning a dictionary": {"matching_rounds": 0},
    "Copying": {"choice_copying": -1.0},
    "Small words": {"table_small_words": 0},
}
REFINEMENT: dict[str, dict[str, object]] = {
    "Mined pairs": {"mining_lines": 0},
    "Anchors": {"refinement_anchored": False},
    "Fitting the length": {"refinement_fit_length": False},
}


def run(**keys: Any) -> list[Row]:
    rows = run_suite(RunSettings(**keys))
    if failed := [row for row in rows if row.status != "ok"]:
        raise SystemExit(f"{failed[0].cell} failed: {failed[0].error}")
    return rows


def figures(rows: Sequence[Row], field: str) -> list[float]:
    """One for each seed that has it, at the last stage that does."""
    found = {row.seed: getattr(row, field) for row in rows if row.headline or field == "bli"}
    return [found[seed] for seed in sorted(found) if found[seed] is not None]


def listed(values: Sequence[float]) -> str:
    return ", ".join(f"{value:.1f}" for value in values)


def stress(**keys: Any) -> Iterator[str]:
    rows = run(suite="stress-test", system=("artetxe", "cooc"), seeds=3, **keys)
    yield "| Cell | Floor | `artetxe` | `cooc` | Gain | Its seeds | BLI, `artetxe` | BLI, `cooc` |"
    yield "|---|--:|--:|--:|--:|---|--:|--:|"
    means = []
    for cell in dict.fromkeys(row.cell for row in rows if row.system == "cooc"):
        a, b = ([row for row in rows if (row.cell, row.system) == (cell, own)] for own in ("artetxe", "cooc"))
        bleu, seeds = mean(figures(a, "bleu")), figures(b, "bleu")
        means.append((figures(b, "floor_bleu")[0], bleu, mean(seeds)))
        scores = " | ".join(f"{value:.1f}" for value in means[-1])
        bli = " | ".join(f"{mean(figures(own, 'bli')):.1f}" for own in (a, b))
        yield f"| `{cell}` | {scores} | {mean(seeds) - bleu:+.1f} | {listed(seeds)} | {bli} |"
    floor, theirs, ours = map(mean, zip(*means, strict=True))
    yield f"| Mean | {floor:.1f} | {theirs:.1f} | {ours:.1f} | {ours - theirs:+.1f} | | | |"


def europarl(data: Path, out: Path, **keys: Any) -> Iterator[str]:
    yield "| English side | Floor | BLEU by seed | BLI by seed | CPU minutes | Peak memory |"
    yield "|---|--:|---|---|--:|--:|"
    for name in ("novels", "disjoint"):
        if not (suite := out / name / "suite.yaml").exists():
            stages.write_suite(data, suite.parent, stages.RUNS[name])
        rows = run(suite=str(suite), system=("cooc",), out=suite.parent / "runs", **keys)
        scores = " | ".join(
            [listed(figures(rows, "floor_bleu")[:1]), *(listed(figures(rows, f)) for f in ("bleu", "bli"))]
        )
        seconds, memory = (figures(rows, field)[0] for field in ("cpu_seconds", "peak_memory"))
        yield f"| {name} | {scores} | {seconds / 60:.1f} | {memory / 1e9:.1f} GB |"


def parts(**keys: Any) -> Iterator[str]:
    """On dev text, with seed 1."""
    keys |= {"suite": "stress-test", "system": ("cooc",), "cells": CELLS, "split": "dev", "baselines": False}
    for rounds, variants in ((0, FIRST_TABLE), (1, REFINEMENT)):
        yield f"\n| Without | {' | '.join(CELLS)} |\n|---|{'--:|' * len(CELLS)}"
        for name in ("Nothing", *variants):
            params = variants.get(name, {})
            label = f"{name.lower().replace(' ', '-')}-{rounds}"
            rows = run(seeds=1, label=label, params=params | {"refinement_rounds": rounds}, **keys)
            last = {row.cell: row for row in rows if row.final and row.headline and row.label == label}
            scores = (f"{last[c].bleu:.1f}" + ("" if rounds else f" ({last[c].bli:.1f})") for c in CELLS)
            yield f"| {name} | {' | '.join(scores)} |"


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    commands = parser.add_subparsers(required=True)
    for table in (stress, parts, europarl):
        command = commands.add_parser(table.__name__)
        command.set_defaults(table=table)
        command.add_argument("--jobs", type=int)
        command.add_argument("--out", type=Path, default=Path("runs/cooc", table.__name__))
    command.add_argument("data", type=Path)
    command.add_argument("--seeds", type=int, help="by default, seeds 2 and 3 stop at the lexicon")
    keys = vars(parser.parse_args())
    logging.basicConfig(level=logging.INFO, format="%(message)s")
    for line in keys.pop("table")(**keys):
        print(line, flush=True)


if __name__ == "__main__":
    main()
