"""The near duplicates that remain in each cell of a suite, found by comparing every pair of lines.

    python benchmarks/near_duplicates.py [--suite stress-test] [--cells GLOB ...] [--out DIR]

The comparison shares no code with the harness's search, and it splits words in another way. It is quadratic,
so it suits only the small tier. "Tests" is the highest share, over a cell's tests and both languages, of test
lines with a near duplicate in training. "Sides" is the share of source lines whose translation has a near
duplicate on the target side.
"""

import argparse
from functools import cache
from pathlib import Path

import numpy as np
import regex
import sacrebleu
from rapidfuzz import fuzz, process
from rapidfuzz.distance import Levenshtein

from umtbench.common.store import Text, TextStore
from umtbench.prepare.preparer import Preparer
from umtbench.suite.loader import load_suite

_WORD = regex.compile(r"[\p{L}\p{M}]+(?:['’\u200c\u200d-][\p{L}\p{M}]+)*")
_LINES_AT_ONCE = 500


def words(line: str) -> list[str]:
    return _WORD.findall(line.lower())


def sentences(line: str) -> set[str]:
    parts = map(words, regex.split(r"(?<=[.!?।])\s+", line))
    return {" ".join(part) for part in parts if len(part) >= 5}


def share_near(lines: list[str], others: list[str]) -> float:
    """The percentage of `lines` that have a near duplicate in `others`."""
    their_words = [line for line in map(words, others) if line]
    their_text = list(map(" ".join, their_words))
    their_sentences = set[str]().union(*map(sentences, others))
    # One character for each word, so that the comparison of strings also compares sequences of words.
    codes: dict[str, str] = {}

    def coded(line: list[str]) -> str:
        return "".join(codes.setdefault(word, chr(0x10000 + len(codes))) for word in line)

    their_codes, found = list(map(coded, their_words)), 0
    is_long = np.array([len(line) >= 4 for line in their_words])
    for start in range(0, len(lines), _LINES_AT_ONCE):
        batch = lines[start : start + _LINES_AT_ONCE]
        ours = list(map(words, batch))
        our_codes = list(map(coded, ours))
        near = process.cdist(list(map(" ".join, ours)), their_text, scorer=fuzz.ratio, score_cutoff=80) > 0
        near |= process.cdist(our_codes, their_codes, scorer=fuzz.ratio, score_cutoff=80) > 0
        one_apart = process.cdist(our_codes, their_codes, scorer=Levenshtein.distance, score_cutoff=1) <= 1
        near |= one_apart & (np.array([[len(line) >= 4] for line in ours]) | is_long)
        found += sum(
            bool(row.any() or sentences(x) & their_sentences) for x, row in zip(batch, near, strict=True)
        )
    return 100 * found / len(lines)


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--suite", default="stress-test")
    parser.add_argument("--cells", nargs="+", default=[])
    parser.add_argument("--out", type=Path, default=Path("runs/near-duplicates"))
    arguments = parser.parse_args()
    loaded, store = load_suite(arguments.suite), TextStore(arguments.out / "text")

    @cache
    def share(lines: Text, others: Text) -> float:
        return share_near(store.read(lines), store.read(others))

    print("| Cell | Highest floor | Tests, % | Sides, % |\n|---|--:|--:|--:|")
    with Preparer(loaded.suite, store, arguments.out / "cells") as preparer:
        for cell in loaded.select(arguments.cells):
            data = preparer.prepare(cell)
            src, trg = data.training["src"], data.training.get("mono_trg", data.training["trg"])
            tests = data.tests["test"]
            floor = max(
                sacrebleu.corpus_bleu(store.read(t.source), [store.read(t.references[0])]).score
                for t in tests
            )
            in_tests = max(max(share(test.source, src), share(test.references[0], trg)) for test in tests)
            sides = ""
            if cell.condition in ("disjoint", "different-domain"):
                keys = {
                    "condition": "supervised",
                    "target_corpus": None,
                    "extra_target": (),
                    "max_tokens": None,
                }
                translations = preparer.prepare(cell.model_copy(update=keys)).training["trg"]
                sides = f"{share(translations, trg):.2f}"
            print(f"| `{cell.id}` | {floor:.1f} | {in_tests:.2f} | {sides} |", flush=True)


if __name__ == "__main__":
    main()
