"""The vocabulary by which Marchisio et al. (2020, section 6.5) compare training sets."""

from collections import Counter
from collections.abc import Iterable, Iterator

import numpy as np

from umtbench.language.dictionary import words
from umtbench.prepare.database import Database, batches

MIN_COUNT = 10
MAX_WORDS = 200_000

_MAX_DISTINCT_TOKENS = 300_000


def frequent_words(lines: Iterable[str], database: Database) -> list[str]:
    table = database.create_table("word VARCHAR, times BIGINT")
    for counts in word_counts(lines):
        database.append(table, {"word": list(counts), "times": np.fromiter(counts.values(), np.int64)})
    frequent = database.run(
        f"SELECT word FROM {table} GROUP BY word HAVING sum(times) >= {MIN_COUNT} "
        f"ORDER BY sum(times) DESC, word LIMIT {MAX_WORDS}"
    )
    database.run(f"DROP TABLE {table}")
    return sorted(word for (word,) in frequent)


def word_counts(lines: Iterable[str]) -> Iterator[Counter[str]]:
    """Count the words of each part of a text. Each distinct token is split into words once per part."""
    tokens: Counter[str] = Counter()
    for batch in batches(lines):
        for line in batch:
            tokens.update(line.split())
        if len(tokens) > _MAX_DISTINCT_TOKENS:
            yield _words_in(tokens)
            tokens.clear()
    yield _words_in(tokens)


def _words_in(tokens: Counter[str]) -> Counter[str]:
    counts: Counter[str] = Counter()
    for token, times in tokens.items():
        for word in words(token):
            counts[word] += times
    return counts
