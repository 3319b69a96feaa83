"""Moses' text formats."""

from itertools import product

import numpy as np
from sacremoses import MosesTokenizer

from umtkit.ragged import Ragged
from umtkit.smt import moses
from umtkit.smt.decoder import SearchSettings, Translator
from umtkit.smt.kneser_ney import LanguageModelSettings, kneser_ney
from umtkit.smt.phrase_table import PhraseTable


def table_of(entries, reordering=0):
    """`entries` maps a source phrase to its target phrases. Each entry's first score is 1 / its number."""
    targets = [target for options in entries.values() for target in options]
    logs = np.log([[1 / number, 0.5, 1, 1e-30] for number in range(1, len(targets) + 1)]).astype(np.float32)
    first = np.cumsum([0, *map(len, entries.values())])
    orientations = np.zeros((len(targets), reordering), np.float32)
    return PhraseTable.of(Ragged.from_rows(entries), first, Ragged.from_rows(targets), logs, orientations)


def test_words_are_escaped_as_by_moses_tokeniser():
    words = ["|", "|||", "[X]", "&amp;", "<s>", "l'", '"', "é’"]
    assert list(map(moses.escape, words)) == list(map(MosesTokenizer().escape_xml, words))


def test_a_line_has_probabilities_and_not_logs():
    table = table_of({(0, 1): [(2,), (1, 0)]})
    assert b"".join(moses.MosesTables(table, "abc").lines(table.scores)).decode().splitlines() == [
        "a b ||| b a ||| 0.5 0.5 1 1e-30",
        "a b ||| c ||| 1 0.5 1 1e-30",
    ]


def test_lines_are_sorted_by_their_bytes_across_blocks(monkeypatch):
    """Some of these words sort before the space, and some after the separator."""
    spellings = ["a", "ab", "a\x01", "a-b", "}", "é", "Z", "&#124;"]
    phrases = [phrase for length in (1, 2, 3) for phrase in product(range(len(spellings)), repeat=length)]
    entries = {phrase: [(1,), (0, 5), (0,)][: 1 + sum(phrase) % 3] for phrase in phrases}
    table = table_of(entries)
    monkeypatch.setattr(moses, "_BLOCK_ENTRIES", 2)
    pieces = list(moses.MosesTables(table, spellings).lines(table.scores))
    lines = b"".join(pieces).split(b"\n")[:-1]
    assert len(pieces) > 100 and lines == sorted(lines)

    pairs = [(f, e) for f in entries for e in entries[f]]
    spelled = [tuple(" ".join(spellings[word] for word in side) for side in pair) for pair in pairs]
    fields = [line.decode().split(" ||| ") for line in lines]
    numbers = {(f, e): round(1 / float(scores.split()[0])) for f, e, scores in fields}
    assert len(lines) == len(pairs) and numbers == {pair: n for n, pair in enumerate(spelled, 1)}


def test_each_weight_goes_to_its_feature():
    lm = kneser_ney(Ragged.from_rows([[3, 4]]), LanguageModelSettings(order=2, prune=0))
    translator = Translator(table_of({(3,): [(4,)]}, reordering=6), lm, np.arange(14, dtype=np.float32))
    search = SearchSettings(options=7, stack=30, pop_limit=0, distortion_limit=4)
    text = "\n".join(moses.configuration(translator, search))
    assert text.partition("[weight]\n")[2].splitlines() == [
        "UnknownWordPenalty0= 1",
        "WordPenalty0= 5.0",
        "PhrasePenalty0= 6.0",
        "Distortion0= 7.0",
        "KENLM0= 4.0",
        "PhraseDictionaryMemory0= 0.0 1.0 2.0 3.0",
        "LexicalReordering0= 8.0 9.0 10.0 11.0 12.0 13.0",
    ]
    assert "[distortion-limit]\n4\n" in text and "table-limit=7 " in text and "cube" not in text
