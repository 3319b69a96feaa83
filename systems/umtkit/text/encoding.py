"""Tokenising a large text quickly: each distinct chunk between spaces is tokenised once, and then cached."""

from array import array
from collections.abc import Iterable, Iterator
from itertools import islice

import numpy as np
import regex

from umtkit.ragged import Ragged
from umtkit.text.tokenizer import Tokenizer
from umtkit.vocabulary import Vocabulary

_BLOCK_LINES = 20_000
_MAX_CHUNKS = 2_000_000
# A chunk's tokens depend on what follows only at a line's end, and where a dot comes before a number.
_DOT_THEN_NUMBER = regex.compile(r"\.[\s\x1c-\x1f]\d")


class _ChunkIds(dict[str, bytes]):
    """A cache of the token ids of each chunk, for the case that `following` comes after the chunk."""

    def __init__(self, tokenizer: Tokenizer, forms: Vocabulary, following: tuple[str, ...] = ()) -> None:
        self._tokenizer, self._forms, self._following = tokenizer, forms, following

    def ids(self, text: str) -> bytes:
        tokens = self._tokenizer(" ".join([text, *self._following]))
        return array("i", self._forms.ids(tokens[: len(tokens) - len(self._following)])).tobytes()

    def __missing__(self, chunk: str) -> bytes:
        if len(self) > _MAX_CHUNKS:
            self.clear()
        self[chunk] = ids = self.ids(chunk)
        return ids


def encode_forms(lines: Iterable[str], tokenizer: Tokenizer, forms: Vocabulary) -> Iterator[Ragged]:
    """Yield the result of `forms.encode(map(tokenizer, lines))`, in blocks."""
    inner, last = _ChunkIds(tokenizer, forms, following=("a",)), _ChunkIds(tokenizer, forms)

    def encode(line: str) -> bytes:
        chunks = line.split()
        # The chunks of unspaced text are whole sentences, which seldom occur again.
        if tokenizer.segments or not chunks or _DOT_THEN_NUMBER.search(line):
            return last.ids(line)
        return b"".join(map(inner.__getitem__, chunks[:-1])) + last[chunks[-1]]

    rows = map(encode, lines)
    while block := list(islice(rows, _BLOCK_LINES)):
        values = np.frombuffer(b"".join(block), np.int32)
        yield Ragged.from_lengths(values, np.fromiter(map(len, block), np.int64) // values.itemsize)
