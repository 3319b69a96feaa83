"""The words of a training text: its frequent ones (Marchisio et al. 2020, 6.5), and a dictionary's."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from functools import lru_cache
from itertools import chain, islice

import numpy as np

from umtbench.common.store import Text, TextStore
from umtbench.language.casing import has_dotless_i, lowercase
from umtbench.language.dictionary import chunk_words, words
from umtbench.language.segmentation import is_in_unspaced_script, segmented
from umtbench.prepare.database import Database, batches
from umtbench.prepare.model import WordList

MIN_COUNT = 10
MAX_WORDS = 200_000
MIN_TEACHING_COUNT = 4

_MAX_DISTINCT_TOKENS = 300_000
_SAMPLE_LINES = 5000
_SMALL_TEXT_TOKENS = 1_000_000


def frequent_words(text: Text, store: TextStore, language: str, database: Database) -> list[str]:
    table = database.create_table("word VARCHAR, times BIGINT")
    for counts in stored_word_counts(text, store, language):
        database.append(table, {"word": list(counts), "times": np.fromiter(counts.values(), np.int64)})
    frequent = database.run(
        f"SELECT word FROM {table} GROUP BY word HAVING sum(times) >= {MIN_COUNT} "
        f"ORDER BY sum(times) DESC, word LIMIT {MAX_WORDS}"
    )
    database.run(f"DROP TABLE {table}")
    return sorted(word for (word,) in frequent)


def words_per_token(training: Mapping[str, Text], store: TextStore) -> dict[str, float]:
    """Estimate this ratio from the first lines of each side that is in a script without spaces."""
    samples = {side: " ".join(islice(store.lines(training[side]), _SAMPLE_LINES)) for side in ("src", "trg")}
    return {
        side: sum(any(map(str.isalnum, word)) for word in segmented(text).split()) / len(text.split())
        for side, text in samples.items()
        if is_in_unspaced_script(text)
    }


def teachable_shares(
    dictionaries: Mapping[str, WordList],
    training: Mapping[str, Text],
    store: TextStore,
    pair: tuple[str, str],
) -> dict[str, float]:
    """For each dictionary, the percentage of entries whose word and a translation occur often enough."""
    entries = {split: dictionary.read(store) for split, dictionary in dictionaries.items()}
    if not entries:
        return {}
    sources = _frequent(chain.from_iterable(entries.values()), training["src"], store, pair[0])
    translations = (word for pairs in entries.values() for accepted in pairs.values() for word in accepted)
    targets = _frequent(translations, training["trg"], store, pair[1])
    return {
        split: 100
        * sum(word in sources and not targets.isdisjoint(pairs[word]) for word in pairs)
        / len(pairs)
        for split, pairs in entries.items()
    }


def _frequent(phrases: Iterable[str], text: Text, store: TextStore, language: str) -> set[str]:
    """The phrases of which every word occurs often enough in the text."""
    parts = {phrase: words(phrase, language) for phrase in phrases}
    totals = dict.fromkeys((word for part in parts.values() for word in part), 0)
    for counts in stored_word_counts(text, store, language):
        for word in totals:
            totals[word] += counts[word]
    return {
        phrase
        for phrase, part in parts.items()
        if min(map(totals.__getitem__, part), default=0) >= MIN_TEACHING_COUNT
    }


def stored_word_counts(text: Text, store: TextStore, language: str | None = None) -> Iterable[Counter[str]]:
    """A small text is counted only once, so the caller must not change the counts."""
    if text.tokens > _SMALL_TEXT_TOKENS:
        return word_counts(store.lines(text), language)
    return _kept_word_counts(text, store, language if has_dotless_i(language) else None)


@lru_cache(maxsize=16)
def _kept_word_counts(text: Text, store: TextStore, language: str | None) -> list[Counter[str]]:
    return list(word_counts(store.lines(text), language))


def word_counts(lines: Iterable[str], language: str | None = None) -> Iterator[Counter[str]]:
    """Count the words of each part of a text. Each distinct token is split into words once per part."""
    tokens: Counter[str] = Counter()
    for batch in batches(lines):
        tokens.update(chain.from_iterable(map(str.split, batch)))
        if len(tokens) > _MAX_DISTINCT_TOKENS:
            yield _words_in(tokens, language)
            tokens.clear()
    yield _words_in(tokens, language)


def _words_in(tokens: Counter[str], language: str | None) -> Counter[str]:
    counts: dict[str, int] = {}
    for chunk, times in zip(lowercase(" ".join(tokens), language).split(), tokens.values(), strict=True):
        for word in chunk_words(chunk):
            counts[word] = counts.get(word, 0) + times
    return Counter(counts)
