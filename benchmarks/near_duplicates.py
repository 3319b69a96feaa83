"""The near duplicates that remain in the cells of the stress test, found by comparing every pair of lines.

The comparison shares no code with the harness's search, and it splits words in another way. It is quadratic,
so it suits only the small tier.
"""

from collections import defaultdict
from functools import cache

import numpy as np
import regex
import sacrebleu
from rapidfuzz import fuzz, process
from rapidfuzz.distance import Levenshtein

from benchmarks.common.measurement import Blocks
from benchmarks.common.tables import table
from benchmarks.common.workspace import Workspace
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


def measure(space: Workspace) -> Blocks:
    folder, suite = space.folder("near-duplicates"), load_suite("stress-test").suite
    store = TextStore(folder / "text")

    @cache
    def share(lines: Text, others: Text) -> float:
        return share_near(store.read(lines), store.read(others))

    floors, in_tests, in_sides = list[float](), list[float](), defaultdict(list)
    own_translations = {
        "condition": "supervised",
        "target_corpus": None,
        "extra_target": (),
        "max_tokens": None,
    }
    with Preparer(suite, store, folder / "cells") as preparer:
        for cell in suite.cells:
            data = preparer.prepare(cell)
            src, trg = data.training["src"], data.training.get("mono_trg", data.training["trg"])
            for test in data.tests["test"]:
                source, reference = test.source, test.references[0]
                floors.append(sacrebleu.corpus_bleu(store.read(source), [store.read(reference)]).score)
                in_tests += [share(source, src), share(reference, trg)]
            if cell.condition in ("disjoint", "different-domain"):
                translations = preparer.prepare(cell.model_copy(update=own_translations)).training["trg"]
                in_sides["-".join(cell.pair)].append(share(translations, trg))
    sides = "Source lines whose translation still has a near duplicate on the target side"
    rows = [
        ["The BLEU of copying, on any test", f"{max(floors):.1f}"],
        ["Test lines that still have a near duplicate in training", f"{max(in_tests):.2f}%"],
        *([f"{sides}, {pair}", f"{max(shares):.2f}%"] for pair, shares in in_sides.items()),
    ]
    yield "near-duplicates", table(["Over all the cells of the small tier", "Highest"], rows)
