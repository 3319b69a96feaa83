"""A translator in the text formats of Moses: its phrase table, reordering table and `moses.ini`."""

from collections.abc import Iterator, Sequence

import numpy as np

from umtkit.ragged import Floats, Offsets, Ragged, spans
from umtkit.smt.decoder import SearchSettings, Translator
from umtkit.smt.phrase_table import PhraseTable

PHRASE_TABLE, REORDERING_TABLE, LANGUAGE_MODEL = "phrase-table", "reordering-table", "lm.arpa"

_SEPARATOR = "|||"
_BLOCK_ENTRIES = 2**16
_ESCAPES = str.maketrans(
    {"&": "&amp;", "<": "&lt;", ">": "&gt;", "'": "&apos;", '"': "&quot;"}
    | {character: f"&#{ord(character)};" for character in "|[]"}
)


def escape(word: str) -> str:
    """Escape as Moses' tokeniser does. Moses would read `|` as a factor and `[X]` as a non-terminal."""
    return word.translate(_ESCAPES)


class MosesTables:
    """Writes a table's lines in the order of `LC_ALL=C sort`, which Moses' binarisers need."""

    def __init__(self, table: PhraseTable, spellings: Sequence[str]) -> None:
        """`spellings` are already escaped."""
        self._table, self._spellings = table, spellings
        self._order = _sorted_rows(table.sources, spellings)

    def lines(self, logs: Floats) -> Iterator[bytes]:
        """The file in pieces. `logs` is the table's `scores` or `reordering`, written as probabilities."""
        table = self._table
        sizes = np.diff(table.first)[self._order]
        numbers = " ".join(["%.6g"] * logs.shape[1])
        for block in spans(np.append(0, sizes.cumsum()), _BLOCK_ENTRIES):
            rows, counts = self._order[block], sizes[block]
            entries = np.repeat(table.first[rows] + counts - counts.cumsum(), counts) + np.arange(
                counts.sum()
            )
            sources = np.repeat(np.array(self._spelled(table.sources[rows]), object), counts)
            targets = self._spelled(table.targets[entries])
            probabilities = np.exp(logs[entries].astype(np.float64)).tolist()
            lines = (
                f"{f} {_SEPARATOR} {e} {_SEPARATOR} {numbers % tuple(values)}\n".encode()
                for f, e, values in zip(sources, targets, probabilities, strict=True)
            )
            yield b"".join(sorted(lines))

    def _spelled(self, phrases: Ragged) -> list[str]:
        return [" ".join([self._spellings[word] for word in phrase]) for phrase in phrases]


def _sorted_rows(phrases: Ragged, spellings: Sequence[str]) -> Offsets:
    """Sort the phrases as their lines will be sorted, without spelling them out.

    In a line, a space follows each word, and the separator follows the last.
    """
    words = [f"{word} ".encode() for word in (*spellings, _SEPARATOR)]
    rank = np.argsort(sorted(range(len(words)), key=words.__getitem__)).astype(np.int32)
    order, lengths = np.arange(len(phrases)), phrases.lengths
    for position in reversed(range(lengths.max(initial=0))):
        ranks, is_word = np.full(len(phrases), rank[-1]), lengths > position
        ranks[is_word] = rank[phrases.values[phrases.offsets[:-1][is_word] + position]]
        order = order[np.argsort(ranks[order], kind="stable")]
    return order


def configuration(translator: Translator, search: SearchSettings) -> list[str]:
    """The lines of `moses.ini`. Its paths are relative, so Moses must run in the folder of the files."""
    scores, weights = translator.table.scores.shape[1], list(map(str, translator.weights))
    lm, words, phrases, distortion, *reordering = weights[scores:]
    factors = "input-factor=0 output-factor=0"
    # Each feature's class, its options and its weights.
    features = [
        ("UnknownWordPenalty", "", ["1"]),
        ("WordPenalty", "", [words]),
        ("PhrasePenalty", "", [phrases]),
        ("Distortion", "", [distortion]),
        ("KENLM", f"factor=0 order={len(translator.lm.ends) - 1} path={LANGUAGE_MODEL}", [lm]),
        (
            "PhraseDictionaryMemory",
            f"num-features={scores} {factors} table-limit={search.options} path={PHRASE_TABLE}",
            weights[:scores],
        ),
    ]
    if reordering:
        options = f"num-features=6 type=wbe-msd-bidirectional-fe-allff {factors} path={REORDERING_TABLE}"
        features.append(("LexicalReordering", options, reordering))
    sections: dict[str, list[object]] = {
        "input-factors": [0],
        "mapping": ["0 T 0"],
        "distortion-limit": [search.distortion_limit],
        "stack": [search.stack],
    }
    if search.pop_limit:
        sections |= {"search-algorithm": [1], "cube-pruning-pop-limit": [search.pop_limit]}
    sections["feature"] = [f"{kind} name={kind}0 {options}".strip() for kind, options, _ in features]
    sections["weight"] = [f"{kind}0= {' '.join(values)}" for kind, _, values in features]
    return [str(line) for name, lines in sections.items() for line in (f"[{name}]", *lines, "")]
