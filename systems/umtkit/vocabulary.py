"""Words as integers. Both languages share one vocabulary, so copying a word is copying its id."""

from collections.abc import Iterable, Sequence

from umtkit.ragged import Ragged

UNKNOWN, BEGIN, END = range(3)
MARKERS = ("<unk>", "<s>", "</s>")


class Vocabulary:
    """Gives each new word the next id. A word that is spelled like a marker gets its own ordinary id."""

    def __init__(self, words: Iterable[str] = ()) -> None:
        self._ids = {word: number for number, word in enumerate(words, len(MARKERS))}

    def __len__(self) -> int:
        return len(MARKERS) + len(self._ids)

    def words(self) -> list[str]:
        """The words in order, as the constructor takes them."""
        return list(self._ids)

    def spellings(self) -> list[str]:
        """The spelling of each id, markers included."""
        return [*MARKERS, *self._ids]

    def ids(self, words: Iterable[str]) -> list[int]:
        """The id of each word. New words are added."""
        ids, first = self._ids, len(MARKERS)
        return [ids.setdefault(word, first + len(ids)) for word in words]

    def known(self, words: Iterable[str]) -> list[int]:
        """The ids of the words that are in the vocabulary. Other words are left out, and are not added."""
        return [self._ids[word] for word in words if word in self._ids]

    def encode(self, sentences: Iterable[Sequence[str]]) -> Ragged:
        return Ragged.from_rows(map(self.ids, sentences))

    def decode(self, sentences: Ragged) -> list[list[str]]:
        spellings = self.spellings()
        return [[spellings[word] for word in sentence] for sentence in sentences]
