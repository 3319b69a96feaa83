"""Finding the lines of one text that have a near duplicate in another, in the same memory at any size.

Two lines are near duplicates if, without case, punctuation and digits, they are equal, or are one word
apart, or have a sentence in common, or are 80% alike. Exact keys find the first three kinds. For the last,
MinHash proposes pairs, and each pair is then compared.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import islice

import numpy as np
from numpy.typing import NDArray
from rapidfuzz import fuzz, process

from umtbench.prepare.database import Database, batches
from umtbench.prepare.line_forms import plain_sentences
from umtbench.prepare.line_keys import Keys, exact_keys, minhash_keys

MIN_LIKENESS = 80

_LINES_AT_ONCE = 4000
_LINES_IN_A_PART = 60_000  # Keys are divided into parts, and one part is joined at a time.
_LINES_OF_A_KEY = (
    6  # One match is enough, so a key proposes only its first lines. This keeps the time linear.
)
_FILTER_SIZE = 2**25


@dataclass(frozen=True)
class _KeyedText:
    """The tables that hold a text."""

    forms: str
    keys: list[str]
    """One table for each part."""


def near_duplicates(database: Database, lines: str, others: str) -> str:
    """Create a table of the number of each of `lines` that has a near duplicate in `others`.

    Both are queries for the columns `n` and `line`. Return the table's name.
    """
    parts = 1 + database.value(f"SELECT count(*) FROM ({others})") // _LINES_IN_A_PART
    seen = np.zeros(_FILTER_SIZE, np.bool_)
    theirs = _store(database, others, parts, seen, only_seen=False)
    ours = _store(database, lines, parts, seen, only_seen=True)
    found, pairs = database.create_table("n BIGINT"), database.create_table("n BIGINT, other BIGINT")
    for our_keys, their_keys in zip(ours.keys, theirs.keys, strict=True):
        exact = f"SELECT key FROM {their_keys} WHERE is_exact"
        database.run(f"INSERT INTO {found} SELECT DISTINCT n FROM {our_keys} WHERE key IN ({exact})")
        first = (
            f"SELECT key, n AS other FROM {their_keys} WHERE NOT is_exact "
            f"QUALIFY row_number() OVER (PARTITION BY key ORDER BY n) <= {_LINES_OF_A_KEY}"
        )
        database.run(f"INSERT INTO {pairs} SELECT n, other FROM {our_keys} JOIN ({first}) USING (key)")
        database.run(f"DROP TABLE {our_keys}; DROP TABLE {their_keys}")
    for numbers in _alike(database, pairs, found, ours.forms, theirs.forms):
        database.append(found, {"n": numbers})
    database.run(f"DROP TABLE {pairs}; DROP TABLE {ours.forms}; DROP TABLE {theirs.forms}")
    return found


def _store(
    database: Database, query: str, parts: int, seen: NDArray[np.bool_], *, only_seen: bool
) -> _KeyedText:
    """Store a text's forms and keys. `seen` is a Bloom filter, which the first text fills for the second."""
    key_tables = [database.create_table("n BIGINT, key BIGINT, is_exact BOOLEAN") for _ in range(parts)]
    text = _KeyedText(database.create_table("n BIGINT, form VARCHAR"), key_tables)
    rows = database.stream(query)
    while batch := list(islice(rows, _LINES_AT_ONCE)):
        numbers = np.array([n for n, _ in batch], np.int64)
        sentences = plain_sentences([line for _, line in batch])
        forms = [" ".join(line) for line in sentences]
        exact = exact_keys(sentences)
        lines, keys = Keys(*map(np.concatenate, zip(exact, minhash_keys(forms), strict=True)))
        if not only_seen:
            seen[keys % len(seen)] = True
        wanted = np.flatnonzero(seen[keys % len(seen)])
        part_of = keys[wanted] % parts
        for part, table in enumerate(text.keys):
            at = wanted[part_of == part]
            database.append(table, {"n": numbers[lines[at]], "key": keys[at], "exact": at < len(exact.keys)})
        database.append(text.forms, {"n": numbers, "form": forms})
    return text


def _alike(database: Database, pairs: str, found: str, ours: str, theirs: str) -> Iterator[NDArray[np.int64]]:
    """Compare the proposed pairs, a range of lines at a time, and yield the lines that have a match."""
    [(first, last)] = database.run(f"SELECT min(n), max(n) FROM {pairs}")
    for start in range(first or 0, 0 if last is None else last + 1, _LINES_IN_A_PART // 4):
        in_range = f"n >= {start} AND n < {start + _LINES_IN_A_PART // 4}"
        undecided = (
            f"SELECT DISTINCT n, other FROM {pairs} WHERE {in_range} "
            f"AND n NOT IN (FROM {found} WHERE {in_range})"
        )
        query = (
            f"SELECT pair.n, ours.form, theirs.form FROM ({undecided}) AS pair "
            f"JOIN (FROM {ours} WHERE {in_range}) AS ours USING (n) "
            f"JOIN {theirs} AS theirs ON other = theirs.n"
        )
        matches = []
        for batch in batches(database.stream(query)):
            numbers, our_forms, their_forms = zip(*batch, strict=True)
            matches.append(np.array(numbers, np.int64)[_are_alike(our_forms, their_forms)])
        if matches:
            yield np.unique(np.concatenate(matches))


def _are_alike(ours: Sequence[str], theirs: Sequence[str]) -> NDArray[np.bool_]:
    """True where the longest common subsequence has 80% of the two lines' characters, or of their words."""
    likeness = process.cpdist(ours, theirs, scorer=fuzz.ratio, score_cutoff=MIN_LIKENESS * 3 / 4)
    for pair in np.flatnonzero((likeness > 0) & (likeness < MIN_LIKENESS)).tolist():
        likeness[pair] = fuzz.ratio(ours[pair].split(), theirs[pair].split())
    return np.asarray(likeness >= MIN_LIKENESS)
