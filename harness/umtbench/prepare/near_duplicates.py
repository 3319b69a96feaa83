"""Finding the lines of one text that have a near duplicate in another, in the same memory at any size.

Two lines are near duplicates if, without case, punctuation and digits, they are equal, or are one word
apart, or have a sentence in common, or are 80% alike. Exact keys find the first three kinds. For the last,
MinHash proposes pairs, and each pair is then compared.

Each text's forms are written to a file, in order. A line's place is its offset in that file.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from numpy.typing import NDArray
from rapidfuzz import fuzz, process

from umtbench.prepare.database import Database
from umtbench.prepare.line_keys import KeyedLine, Numbers, keyed_lines
from umtbench.prepare.pair_files import PairFiles

MIN_LIKENESS = 80

_LINES_AT_ONCE = 2000
_LINES_IN_A_PART = 40_000  # Keys are divided into parts, and one part is joined at a time.
_BYTES_IN_A_RANGE = 2**18  # Pairs are compared for one range of places at a time.
_LINES_OF_A_KEY = 6  # One match is enough, so a key proposes only its first lines. The time is then linear.
_FILTER_BYTES_FOR_A_LINE = 1024
_MAX_FILTER_BYTES = 2**25
# The cells of a suite search the same lines many times, so the keys of small texts are kept.
_SMALL_TEXT_LINES = 60_000
_MAX_KEPT_LINES = 200_000


@dataclass(frozen=True)
class _KeyedText:
    forms: Path
    exact: PairFiles
    minhash: PairFiles
    """Pairs of a key and a place."""

    def read(self, places: Numbers) -> tuple[Numbers, NDArray[np.object_]]:
        """The number and the form of the line at each place."""
        numbers, forms = [], []
        with self.forms.open("rb") as stream:
            for place in places.tolist():
                stream.seek(place)
                number, _, form = stream.readline().partition(b" ")
                numbers.append(int(number))
                forms.append(form[:-1].decode())
        return np.array(numbers, np.int64), np.array(forms, object)


class NearDuplicates:
    def __init__(self, database: Database) -> None:
        self._database = database
        self._kept: dict[str, KeyedLine] = {}

    def find(self, lines: str, others: str) -> str:
        """Create a table of the number of each of `lines` that has a near duplicate in `others`.

        Both are queries for the columns `n` and `line`. Return the table's name.
        """
        size = self._count(others)
        parts = 1 + size // _LINES_IN_A_PART
        seen = np.zeros(min(_MAX_FILTER_BYTES, _FILTER_BYTES_FOR_A_LINE << size.bit_length()), np.bool_)
        with TemporaryDirectory(dir=self._database.folder) as scratch:
            theirs = self._store(others, Path(scratch, "theirs"), parts, seen, only_seen=False)
            ours = self._store(lines, Path(scratch, "ours"), parts, seen, only_seen=True)
            equal = _join(ours.exact, theirs.exact, 1, Path(scratch, "equal"))
            proposed = _join(ours.minhash, theirs.minhash, _LINES_OF_A_KEY, Path(scratch, "proposed"))
            return self._database.create_number_table(_matched(equal, proposed, ours, theirs))

    def _count(self, query: str) -> int:
        return int(self._database.value(f"SELECT count(*) FROM ({query})"))

    def _store(
        self, query: str, folder: Path, parts: int, seen: NDArray[np.bool_], *, only_seen: bool
    ) -> _KeyedText:
        """Store a text's forms and keys. `seen` is a Bloom filter, which the first text fills."""
        folder.mkdir()
        text = _KeyedText(folder / "forms", PairFiles(folder / "exact"), PairFiles(folder / "minhash"))
        is_small = self._count(query) <= _SMALL_TEXT_LINES
        rows = self._database.stream(f"FROM ({query}) ORDER BY n")
        with text.forms.open("wb") as stream:
            while batch := list(islice(rows, _LINES_AT_ONCE)):
                numbers, lines = zip(*batch, strict=True)
                forms, *kinds = zip(*(self._keyed(lines) if is_small else keyed_lines(lines)), strict=True)
                records = list(map(b"%d %b\n".__mod__, zip(numbers, forms, strict=True)))
                places = np.cumsum([stream.tell(), *map(len, records[:-1])])
                stream.write(b"".join(records))
                for by_line, files in zip(kinds, (text.exact, text.minhash), strict=True):
                    keys = np.frombuffer(b"".join(by_line), np.int64)
                    owners = np.repeat(places, np.fromiter(map(len, by_line), np.int64) // keys.itemsize)
                    if only_seen:
                        wanted = np.flatnonzero(seen[keys & (len(seen) - 1)])
                        keys, owners = keys[wanted], owners[wanted]
                    else:
                        seen[keys & (len(seen) - 1)] = True
                    files.add(keys % parts, keys, owners)
        return text

    def _keyed(self, lines: Sequence[str]) -> list[KeyedLine]:
        missing = [line for line in lines if line not in self._kept]
        new = dict(zip(missing, keyed_lines(missing), strict=True))
        if len(self._kept) < _MAX_KEPT_LINES:
            self._kept |= new
        return [self._kept.get(line) or new[line] for line in lines]


def _join(ours: PairFiles, theirs: PairFiles, limit: int, folder: Path) -> PairFiles:
    """Pair each of our places with the first `limit` of theirs that have the same key, by range."""
    pairs = PairFiles(folder)
    for part in ours.parts:
        their_keys, their_places = theirs.take(part)
        order = np.argsort(their_keys, kind="stable")
        their_keys, their_places = their_keys[order], their_places[order]
        for keys, places in ours.take_in_pieces(part):
            order = np.argsort(keys)  # The search is much quicker for keys that are in order.
            keys, places = keys[order], places[order]
            at = np.searchsorted(their_keys, keys)
            for _ in range(limit if len(their_keys) else 0):
                is_same = (at < len(their_keys)) & (their_keys.take(at, mode="clip") == keys)
                keys, places, at = keys[is_same], places[is_same], at[is_same]
                pairs.add(places // _BYTES_IN_A_RANGE, places, their_places[at])
                at += 1
    return pairs


def _matched(equal: PairFiles, proposed: PairFiles, ours: _KeyedText, theirs: _KeyedText) -> Iterator[int]:
    """Yield the number of each of our lines that has an exact key in common, or a proposed line alike."""
    for part in sorted({*equal.parts, *proposed.parts}):
        found, pairs = _distinct(equal.take(part)[0]), proposed.take(part)
        pairs = pairs[:, ~np.isin(pairs[0], found)]
        (places, rows), (others, columns) = (np.unique(side, return_inverse=True) for side in pairs)
        rows, columns = np.divmod(_distinct(rows * len(others) + columns), len(others))
        numbers, forms = ours.read(places)
        is_alike = _are_alike(forms[rows].tolist(), theirs.read(others)[1][columns].tolist())
        yield from ours.read(found)[0].tolist()
        yield from _distinct(numbers[rows[is_alike]]).tolist()


def _distinct(numbers: Numbers) -> Numbers:
    """`np.unique` would use a hash table, which is several times slower."""
    numbers = np.sort(numbers)
    return numbers.compress(np.diff(numbers, prepend=-1) != 0)


def _are_alike(ours: Sequence[str], theirs: Sequence[str]) -> NDArray[np.bool_]:
    """True where the longest common subsequence has 80% of the two lines' characters, or of their words."""
    likeness = process.cpdist(ours, theirs, scorer=fuzz.ratio, score_cutoff=MIN_LIKENESS * 3 / 4)
    for pair in np.flatnonzero((likeness > 0) & (likeness < MIN_LIKENESS)).tolist():
        likeness[pair] = fuzz.ratio(ours[pair].split(), theirs[pair].split())
    return np.asarray(likeness >= MIN_LIKENESS)
