"""A made-up language pair, regular enough for a real system to learn, and small enough to be quick."""

import random
import re
from dataclasses import dataclass
from functools import cache
from itertools import product

Pair = tuple[str, str]

_WORDS = 150
_SUCCESSOR_WEIGHTS = (8, 5, 3, 2, 2)
_TRAINING_LINES = 800
_DEV_LINES = 40
_TEST_LENGTHS = [*range(4, 20)] * 3
_RARE_WORDS = ["zzyzx", "слово", "नमस्ते", "\u0dc1\u0dca\u200d\u0dbb\u0dd3"]


@dataclass(frozen=True)
class OrderInputs:
    """The inputs of the test of whether a command keeps its lines in order."""

    lines: list[str]
    order: list[int]
    """A permutation of `lines` that moves every one."""
    controls: list[str]
    """Other lines with the same lengths as the permuted ones."""


@dataclass(frozen=True)
class MadeUpCorpus:
    training: list[Pair]
    dev: list[Pair]
    test: list[Pair]
    dictionary: dict[str, str]
    sentences: OrderInputs
    """The source lines of the test set."""
    words: OrderInputs

    def translated(self, line: str) -> str:
        return re.sub(r"\w+", lambda word: self.dictionary.get(word[0].lower(), word[0]), line)


@cache
def made_up() -> MadeUpCorpus:
    """Each word has a few likely successors, and one translation. The text is the same every time."""
    rng = random.Random(0)
    dictionary = _dictionary(rng)
    words = list(dictionary)
    successors = {word: rng.sample(words, len(_SUCCESSOR_WEIGHTS)) for word in words}
    used: set[tuple[str, ...]] = set()

    def sentence(length: int) -> Pair:
        path: tuple[str, ...] = ()
        while not path or path in used:
            path = (rng.choice(words),)
            while len(path) < length:
                path += (*rng.choices(successors[path[-1]], _SUCCESSOR_WEIGHTS),)
        used.add(path)
        return (
            f"{' '.join(path)}.".capitalize(),
            f"{' '.join(dictionary[word] for word in path)}.".capitalize(),
        )

    size = len(_TEST_LENGTHS)
    lengths = rng.sample(_TEST_LENGTHS, size)
    order = _derangement(rng, size)
    test = [sentence(length) for length in lengths]
    asked = rng.sample(words, 2 * size - len(_RARE_WORDS))
    return MadeUpCorpus(
        training=[sentence(rng.randint(4, 12)) for _ in range(_TRAINING_LINES)],
        dev=[sentence(rng.randint(4, 12)) for _ in range(_DEV_LINES)],
        test=test,
        dictionary=dictionary | {word: word for word in _RARE_WORDS},
        sentences=OrderInputs(
            [source for source, _ in test], order, [sentence(lengths[i])[0] for i in order]
        ),
        words=OrderInputs(rng.sample(asked[size:] + _RARE_WORDS, size), order, asked[:size]),
    )


def _dictionary(rng: random.Random) -> dict[str, str]:
    """A fifth of the words are the same in both languages, as names are, and a fifth are alike."""
    syllables = list(map("".join, product("bdfgklmnprstv", "aeiou")))
    drawn = dict.fromkeys("".join(rng.choices(syllables, k=rng.randint(1, 3))) for _ in range(4 * _WORDS))
    sources, others = list(drawn)[:_WORDS], list(drawn)[-_WORDS:]
    dictionary = dict(zip(sources, others, strict=True))
    dictionary |= {source: source for source in sources[0::5]}
    return dictionary | {source: f"{source}n" for source in sources[1::5]}


def _derangement(rng: random.Random, size: int) -> list[int]:
    while True:
        order = rng.sample(range(size), size)
        if all(place != line for place, line in enumerate(order)):
            return order
