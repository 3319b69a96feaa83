"""Tokenising a large text quickly: each run between spaces is split once, and then looked up."""

from array import array
from collections.abc import Iterable, Iterator
from itertools import islice

import numpy as np
import regex

from umtkit.ragged import Ragged
from umtkit.text.tokenizer import Tokenizer
from umtkit.vocabulary import Vocabulary

_BLOCK_LINES = 20_000
_MOST_RUNS = 2_000_000
# A run's tokens depend on what follows only at a line's end, and where a dot comes before a number.
_DOT_THEN_NUMBER = regex.compile(r"\.[\s\x1c-\x1f]\d")


class _Runs(dict[str, bytes]):
    """The ids of each run's tokens, when `following` comes after it."""

    def __init__(self, tokenizer: Tokenizer, forms: Vocabulary, following: tuple[str, ...] = ()) -> None:
        self._tokenizer, self._forms, self._following = tokenizer, forms, following

    def ids(self, text: str) -> bytes:
        tokens = self._tokenizer(" ".join([text, *self._following]))
        return array("i", self._forms.ids(tokens[: len(tokens) - len(self._following)])).tobytes()

    def __missing__(self, run: str) -> bytes:
        if len(self) > _MOST_RUNS:
            self.clear()
        self[run] = ids = self.ids(run)
        return ids


def encode_forms(lines: Iterable[str], tokenizer: Tokenizer, forms: Vocabulary) -> Iterator[Ragged]:
    """Blocks of what `forms.encode(map(tokenizer, lines))` gives."""
    inner, last = _Runs(tokenizer, forms, following=("a",)), _Runs(tokenizer, forms)

    def encode(line: str) -> bytes:
        runs = line.split()
        if not runs or _DOT_THEN_NUMBER.search(line):
            return last.ids(line)
        return b"".join(map(inner.__getitem__, runs[:-1])) + last[runs[-1]]

    rows = map(encode, lines)
    while block := list(islice(rows, _BLOCK_LINES)):
        values = np.frombuffer(b"".join(block), np.int32)
        yield Ragged.from_lengths(values, np.fromiter(map(len, block), np.int64) // values.itemsize)
