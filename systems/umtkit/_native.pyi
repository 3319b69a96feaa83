from numpy import float64, uint8, uint64
from numpy.typing import NDArray

from umtkit.ragged import Floats, Ids, Offsets, Ragged
from umtkit.smt.phrase_table import PhraseTable

_Rows = tuple[Ids, Offsets]
_Bytes = NDArray[uint8]

SOURCE_HASH: str

class NgramModel:
    def __init__(self, prefix: Ids, suffix: Ids, word: Ids, log_prob: Floats, backoff: Floats, /) -> None: ...
    def score(self, sentences: Ragged, /) -> NDArray[float64]: ...

class CandidatePool:
    def __init__(self, references: Ragged, features: int, /) -> None: ...
    def add(self, sentence: Ids, words: Ragged, features: Floats, /) -> int: ...
    def value(self, weights: Floats, /) -> float: ...
    def climb(self, start: Floats, /) -> tuple[Floats, float]: ...

class RoundTripPool:
    def __init__(self, originals: Ragged, features: int, entropy: float, /) -> None: ...
    def add_targets(self, sentence: Ids, words: Ragged, features: Floats, /) -> int: ...
    def add_sources(
        self, sentence: Ids, words: Ragged, features: Floats, returned: Ragged, log_probability: Floats, /
    ) -> int: ...
    def value(self, weights: Floats, /) -> float: ...
    def climb(self, start: Floats, /) -> tuple[Floats, float]: ...

def train_skipgram(
    text: Ragged,
    ngrams: Ids,
    keep: Floats,
    noise: Floats,
    *,
    dimensions: int,
    window: int,
    negatives: int,
    epochs: int,
    rate: float,
    seed: int,
    threads: int,
) -> Floats: ...
def top_columns(similarity: Floats, k: int, /) -> Ids: ...

class Csls:
    def __init__(self, rows: int, columns: int, neighbours: int, keep: float, seed: int, /) -> None: ...
    def survey(self, block: Floats, /) -> None: ...
    def choose(self, block: Floats, /) -> None: ...
    def matches(self) -> tuple[Ids, Ids, float]: ...

def extend_ngrams(text: Ragged, shorter: Ids, count: int, /) -> tuple[Ids, Ids, Ids, Ids, Ids]: ...
def arpa_entries(
    ngrams: Ids, log_prob: Floats, backoff: Floats, letters: _Bytes, starts: Offsets, /
) -> _Bytes: ...
def align(source: Ragged, target: Ragged, iterations: int, cells: Ids, /) -> Ids: ...
def symmetrise(forward: Ragged, backward: Ragged, /) -> _Rows: ...

class LexicalWeights:
    def __init__(self, source: Ragged, target: Ragged, links: Ragged, /) -> None: ...

def find_occurrences(
    source: Ragged,
    target: Ragged,
    links: Ragged,
    weights: LexicalWeights,
    begin: int,
    end: int,
    max_length: int,
    buckets: int,
    /,
) -> tuple[_Bytes, Offsets]: ...
def count_pairs(occurrences: _Bytes, buckets: int, /) -> tuple[_Bytes, Offsets]: ...
def score_pairs(
    pairs: _Bytes, buckets: int, source: Ragged, target: Ragged, max_entries: int, min_probability: float, /
) -> tuple[NDArray[uint64], _Rows, Offsets, _Rows, Floats, Floats]: ...
def hash_rows(rows: Ragged, /) -> NDArray[uint64]: ...
def find_entries(table: PhraseTable, sources: Ragged, targets: Ragged, /) -> Offsets: ...
def decode(
    sentences: Ragged,
    table: PhraseTable,
    longest_source: int,
    lm: NgramModel,
    weights: Floats,
    *,
    options: int,
    stack: int,
    beam: float,
    distortion_limit: int,
    pop_limit: int,
    n_best: int,
    threads: int,
) -> tuple[Ids, _Rows, Floats, Floats, _Rows]: ...
