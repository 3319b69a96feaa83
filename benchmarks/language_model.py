"""Our Kneser-Ney model against lmplz's on the same text, and our scores against the kenlm package's.

python benchmarks/language_model.py TRAIN HELD_OUT --lmplz PROGRAM [--language en]
"""

import argparse
import math
import subprocess
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

import kenlm

from umtbench.common.text import iter_lines, read_lines, write_lines
from umtkit.smt.kneser_ney import LanguageModelSettings, kneser_ney
from umtkit.text.tokenizer import Tokenizer
from umtkit.vocabulary import Vocabulary


def entries(arpa: Path) -> Iterator[tuple[str, tuple[float, float]]]:
    """Each n-gram with its log10 probability and back-off weight."""
    for line in iter_lines(arpa):
        if "\t" in line:
            probability, ngram, *backoff = line.split("\t")
            yield ngram, (float(probability), float(backoff[0]) if backoff else 0)


def compare(train: list[list[str]], held_out: list[list[str]], prune: int, lmplz: Path, folder: Path) -> str:
    """A row of a Markdown table."""
    text, ours, theirs = folder / "text", folder / "ours.arpa", folder / "theirs.arpa"
    write_lines(text, map(" ".join, train))

    started = time.perf_counter()
    vocabulary = Vocabulary()
    model = kneser_ney(vocabulary.encode(train), LanguageModelSettings(order=5, prune=prune))
    ours.write_bytes(b"".join(model.arpa(vocabulary)))
    halfway = time.perf_counter()
    pruning = ["--prune", "0", "0", str(prune)] if prune else []
    command = [lmplz, "-o", "5", "-S", "2G", "-T", folder, "--text", text, "--arpa", theirs, *pruning]
    subprocess.run([str(word) for word in command], check=True, capture_output=True)
    time_ratio = (halfway - started) / (time.perf_counter() - halfway)

    expected = dict(entries(theirs))
    count, worst = len(expected), 0.0
    for ngram, values in entries(ours):
        worst = max(worst, *(abs(a - b) for a, b in zip(values, expected.pop(ngram), strict=True)))
    if expected:
        raise SystemExit(f"lmplz has {len(expected)} n-grams that we lack, such as {next(iter(expected))!r}")

    oracle = kenlm.Model(str(ours))
    scores = model.score(vocabulary.encode(held_out)) / math.log(10)
    worst_sentence = max(
        abs(score - sum(word_score for word_score, *_ in oracle.full_scores(" ".join(tokens))))
        for score, tokens in zip(scores, held_out, strict=True)
    )
    return f"| {prune} | {count:,} | {worst:.1e} | {worst_sentence:.1e} | {time_ratio:.1f} |"


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("train", type=Path)
    parser.add_argument("held_out", type=Path)
    parser.add_argument("--lmplz", type=Path, required=True)
    parser.add_argument("--language", default="en")
    arguments = parser.parse_args()
    tokenizer = Tokenizer.for_language(arguments.language)
    train, held_out = (
        list(map(tokenizer, read_lines(path))) for path in (arguments.train, arguments.held_out)
    )
    print("| `lm_prune` | N-grams | Worst entry, lmplz | Worst sentence, kenlm | Time, ours / lmplz |")
    print("|--:|--:|--:|--:|--:|")
    for prune in (0, 1):
        with tempfile.TemporaryDirectory() as folder:
            print(compare(train, held_out, prune, arguments.lmplz, Path(folder)), flush=True)


if __name__ == "__main__":
    main()
