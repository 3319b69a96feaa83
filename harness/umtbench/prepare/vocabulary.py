"""The vocabulary by which Marchisio et al. (2020, section 6.5) compare training sets."""

from collections import Counter
from collections.abc import Iterable, Iterator

import numpy as np

from umtbench.language.dictionary import words
from umtbench.prepare.engine import Engine, batches

MIN_COUNT = 10
MAX_WORDS = 200_000

_MOST_RUNS = 300_000


def frequent_words(lines: Iterable[str], engine: Engine) -> list[str]:
    table = engine.table("word VARCHAR, times BIGINT")
    for counts in word_counts(lines):
        engine.append(table, {"word": list(counts), "times": np.fromiter(counts.values(), np.int64)})
    frequent = engine.run(
        f"SELECT word FROM {table} GROUP BY word HAVING sum(times) >= {MIN_COUNT} "
        f"ORDER BY sum(times) DESC, word LIMIT {MAX_WORDS}"
    )
    engine.run(f"DROP TABLE {table}")
    return sorted(word for (word,) in frequent)


def word_counts(lines: Iterable[str]) -> Iterator[Counter[str]]:
    """For each part of the text in turn. What stands between two spaces is taken apart once for each part."""
    runs: Counter[str] = Counter()
    for batch in batches(lines):
        for line in batch:
            runs.update(line.split())
        if len(runs) > _MOST_RUNS:
            yield _words_in(runs)
            runs.clear()
    yield _words_in(runs)


def _words_in(runs: Counter[str]) -> Counter[str]:
    counts: Counter[str] = Counter()
    for run, times in runs.items():
        for word in words(run):
            counts[word] += times
    return counts
