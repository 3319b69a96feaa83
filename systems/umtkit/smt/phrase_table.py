"""A phrase table as flat arrays, which may be on disk."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import chain

import numpy as np
from numpy.typing import NDArray

from umtkit import _native
from umtkit.ragged import Floats, Offsets, Ragged, RaggedSpool, spans
from umtkit.spool import Spool, release


@dataclass(frozen=True, eq=False)
class PhraseTable:
    """The scores are the natural logarithms of p(f|e), lex(f|e), p(e|f), lex(e|f), and of any others.

    Reordering is monotone, swap and discontinuous, to the previous phrase and then to the next.
    """

    keys: NDArray[np.uint64]  # the sources' hashes; the table is sorted by them, so it needs no index
    sources: Ragged  # the distinct source phrases
    first: Offsets  # source s has the entries [first[s], first[s + 1])
    targets: Ragged  # a row for each entry
    scores: Floats  # [entries, scores]
    reordering: Floats  # [entries, 6 or 0]

    @staticmethod
    def of(
        sources: Ragged, first: Offsets, targets: Ragged, scores: Floats, reordering: Floats
    ) -> "PhraseTable":
        """Build a table from sources that are in any order."""
        keys = _native.hash_rows(sources)
        order = np.argsort(keys)
        entries = Ragged(np.arange(len(targets), dtype=np.int32), first)[order]
        selected = entries.values
        return PhraseTable(
            keys[order],
            sources[order],
            entries.offsets,
            targets[selected],
            np.take(scores, selected, axis=0),
            np.take(reordering, selected, axis=0),
        )

    @staticmethod
    def joined(parts: Iterable["PhraseTable"]) -> "PhraseTable":
        """Concatenate one or more parts on disk. Each part's keys must be above the previous part's."""
        parts = iter(parts)
        head = next(parts)
        keys, sources, first, targets = Spool(np.uint64), RaggedSpool(), Spool(np.int64), RaggedSpool()
        scores, reordering = (Spool(np.float32, logs.shape[1]) for logs in (head.scores, head.reordering))
        first.add(np.zeros(1))
        for part in chain([head], parts):
            keys.add(part.keys)
            sources.add(part.sources)
            first.add(part.first[1:] + scores.rows)
            targets.add(part.targets)
            scores.add(part.scores)
            reordering.add(part.reordering)
        return PhraseTable(
            keys.finish(),
            sources.finish(),
            first.finish(),
            targets.finish(),
            scores.finish(),
            reordering.finish(),
        )

    def __len__(self) -> int:
        return len(self.targets)

    @cached_property
    def longest_source(self) -> int:
        return max((int(block.lengths.max()) for block in self.sources.blocks()), default=1)

    def source_of_entry(self) -> Offsets:
        """For each entry, its row of `sources`."""
        return np.repeat(np.arange(len(self.sources)), np.diff(self.first))

    def parts(self, entries: int | None = None) -> Iterator["PhraseTable"]:
        """Split the table into parts that fit in memory. This is the inverse of `joined`."""
        for rows in spans(self.first, entries):
            first = self.first[rows.start : rows.stop + 1]
            selected = slice(first[0], first[-1])
            scored = self.targets[selected], self.scores[selected], self.reordering[selected]
            yield PhraseTable(self.keys[rows], self.sources[rows], first - first[0], *scored)
            self.release()

    def release(self) -> None:
        """Take a table that is on disk out of resident memory, until it is read again."""
        phrases = self.sources.values, self.sources.offsets, self.targets.values, self.targets.offsets
        release(self.keys, self.first, *phrases, self.scores, self.reordering)
