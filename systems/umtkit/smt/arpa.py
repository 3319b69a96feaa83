"""Reading an ARPA file whose words are ids, a block of lines at a time."""

import io
import math
from itertools import islice, takewhile
from pathlib import Path
from typing import IO, Any

import numpy as np
from numpy.typing import NDArray

from umtkit.errors import ToolkitError
from umtkit.smt.language_model import LanguageModel, blocks
from umtkit.vocabulary import MARKERS

# An n-gram's key is the number of its prefix, followed by its last word. N-grams are numbered in the order of
# their keys. So the keys of all orders form one sorted array, which can be searched for any n-gram.
_NgramKeys = NDArray[np.int64]
_WORD_BITS = 32
_MAX_NGRAMS = 2**31 - 1


def read_arpa(path: Path) -> LanguageModel:
    """Every word but the three markers must be written as its id. N-grams may come in any order."""
    try:
        with path.open("rb") as stream:
            return _read(stream)
    except ValueError as error:
        raise ToolkitError(f"cannot read the language model {path}: {error}") from None


def _read(stream: IO[bytes]) -> LanguageModel:
    _expect(stream, "\\data\\")
    sizes = [int(line.partition(b"=")[2]) for line in takewhile(bytes.strip, stream)]
    ends = np.cumsum([1, *sizes])
    if ends[-1] > _MAX_NGRAMS:
        raise ValueError(f"it has over {_MAX_NGRAMS:,} n-grams; raise lm_prune or lower lm_order")
    keys, suffix = np.zeros(ends[-1], np.int64), np.zeros(ends[-1], np.int32)
    log_prob, backoff = np.zeros((2, ends[-1]), np.float32)

    for order in range(1, len(ends)):
        _expect(stream, f"\\{order}-grams:")
        section = slice(ends[order - 1], ends[order])
        shorter, is_top = keys[1 : section.start], order == len(ends) - 1
        for rows in blocks(section):
            entries = _entries(stream, rows.stop - rows.start, order, is_top)
            prefix = np.zeros(len(entries), np.int64)
            for word in entries["words"].T[:-1]:
                prefix = _find(shorter, prefix, word)
            keys[rows] = prefix << _WORD_BITS | entries["words"][:, -1]
            log_prob[rows] = entries["log_prob"] * math.log(10)
            backoff[rows] = 0 if is_top else entries["backoff"] * math.log(10)
        by_key = np.argsort(keys[section])
        keys[section].sort()
        for values in (log_prob, backoff):
            values[section] = values[section][by_key]
        del by_key
        if order > 1:
            for rows in blocks(section):
                suffix[rows] = _find(shorter, suffix[keys[rows] >> _WORD_BITS], keys[rows].astype(np.int32))
    _expect(stream, "\\end\\")

    word = keys.astype(np.int32)
    keys >>= _WORD_BITS
    return LanguageModel(ends, keys.astype(np.int32), suffix, word, log_prob, backoff)


def _expect(stream: IO[bytes], heading: str) -> None:
    line = next(filter(bytes.strip, stream), b"").decode().strip()
    if line != heading:
        raise ValueError(f"expected {heading}, not {repr(line) if line else 'the end of the file'}")


def _entries(stream: IO[bytes], count: int, order: int, is_top: bool) -> NDArray[Any]:
    text = b"".join(islice(stream, count))
    if text.count(b"\n") < count:
        raise ValueError(f"it ends among the {order}-grams")
    for number, marker in enumerate(MARKERS):
        text = text.replace(marker.encode(), b"%d" % number)
    columns: list[Any] = [("log_prob", "f8"), ("words", "i4", (order,)), ("backoff", "f8")]
    return np.loadtxt(io.BytesIO(text), np.dtype(columns[:2] if is_top else columns), comments=None, ndmin=1)


def _find(keys: _NgramKeys, prefix: NDArray[Any], word: NDArray[Any]) -> _NgramKeys:
    """Find the numbers of the n-grams with these prefixes and last words. `keys` starts at n-gram 1."""
    wanted = prefix.astype(np.int64) << _WORD_BITS | word
    places = np.empty_like(wanted)
    ascending = np.argsort(wanted)  # Searching in order avoids most cache misses.
    places[ascending] = np.searchsorted(keys, wanted[ascending])
    if places.max() == len(keys) or (keys[places] != wanted).any():
        raise ValueError("it has an n-gram whose prefix or suffix it lacks")
    return np.asarray(places + 1)
