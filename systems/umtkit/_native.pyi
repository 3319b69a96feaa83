from numpy import float64
from numpy.typing import NDArray

from umtkit.ragged import Floats, Ids, Offsets, Ragged

_Rows = tuple[Ids, Offsets]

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
def best_columns(similarity: Floats, penalty: Floats, keep: float, seed: int, /) -> Ids: ...
def align(source: Ragged, target: Ragged, iterations: int, /) -> Ids: ...
def symmetrise(forward: Ragged, backward: Ragged, /) -> _Rows: ...
def extract_phrases(
    source: Ragged,
    target: Ragged,
    links: Ragged,
    max_length: int,
    max_entries: int,
    min_probability: float,
    /,
) -> tuple[_Rows, Offsets, _Rows, Floats, Floats]: ...
def decode(
    sentences: Ragged,
    sources: Ragged,
    first: Offsets,
    targets: Ragged,
    scores: Floats,
    reordering: Floats,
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
) -> tuple[Ids, _Rows, Floats, Floats]: ...
