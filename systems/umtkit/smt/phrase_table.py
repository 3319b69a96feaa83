"""A phrase table as flat arrays."""

from dataclasses import dataclass

from umtkit.ragged import Floats, Offsets, Ragged


@dataclass(frozen=True, eq=False)
class PhraseTable:
    """The scores are the natural logarithms of p(f|e), lex(f|e), p(e|f), lex(e|f), and of any others."""

    sources: Ragged  # the distinct source phrases
    first: Offsets  # source s owns entries [first[s], first[s + 1])
    targets: Ragged  # a row for each entry
    scores: Floats  # [entries, scores]
    reordering: (
        Floats  # [entries, 6 or 0]: monotone, swap, discontinuous to the previous phrase, then the next
    )

    def __len__(self) -> int:
        return len(self.targets)
