"""Speed compared with phrase2vec and VecMap, on disjoint halves of Multi30k fr-en."""

import re
import sys
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np

from benchmarks.common.corpora import CODES, MULTI30K_HALF
from benchmarks.common.costs import timed
from benchmarks.common.measurement import Blocks
from benchmarks.common.peers import RUNS, PeerFolder, Speeds, speed_table
from benchmarks.common.runs import default_params
from benchmarks.common.workspace import Workspace
from umtbench.common.text import read_lines, write_lines
from umtbench.language.dictionary import extract_dictionary
from umtkit.ragged import Ragged
from umtkit.similarity import unit_length
from umtkit.text.preprocess import TextSettings, clean_and_split, tokenize
from umtkit.unsupervised.phrase2vec import Embeddings, EmbeddingSettings, train_embeddings
from umtkit.unsupervised.vecmap import MappingSettings, SharedSpace, map_embeddings

# The defaults of `artetxe` are those of the published method.
PARAMS = default_params("artetxe") | {
    "text_lowercase": True,
    "embedding_bigrams": 500,
    "embedding_trigrams": 500,
    "embedding_dimensions": 100,
    "embedding_epochs": 15,
    "mapping_seed": "identical",
}
EMBEDDING = EmbeddingSettings.from_params(PARAMS, "embedding")
MAPPING = MappingSettings.from_params(PARAMS, "mapping")
_JOINT = "&#32;"  # phrase2vec's separator between the words of an n-gram


@dataclass(frozen=True)
class Multi30k:
    sides: list[Ragged]
    dictionary: dict[int, int]

    def bli(self, space: SharedSpace) -> float:
        lexicon = space.lexicon()
        return 100 * float(np.mean([lexicon.get(word) == right for word, right in self.dictionary.items()]))


def _multi30k(data: Path) -> Multi30k:
    french, english = (read_lines(data / f"multi30k/train.{code}.gz") for code in CODES)
    settings = TextSettings.from_params(PARAMS, "text")
    text = tokenize("fr", french[:MULTI30K_HALF], "en", english[-MULTI30K_HALF:], settings)
    sides = [clean_and_split("", side, settings, 1, 1).train for side in (text.source, text.target)]
    words, _ = extract_dictionary(set(zip(french, english, strict=True)), ("fr", "en"), limit=1000)
    ids = text.pipeline.vocabulary.ids
    return Multi30k(sides, dict(zip(ids(words), ids(right for (right,) in words.values()), strict=True)))


def _write_vectors(path: Path, embeddings: Embeddings) -> None:
    rows = zip(embeddings.phrases, embeddings.vectors.tolist(), strict=True)
    lines = (
        " ".join([_JOINT.join(map(str, phrase)), *(f"{x:.6f}" for x in vector)]) for phrase, vector in rows
    )
    write_lines(path, ["{} {}".format(*embeddings.vectors.shape), *lines])


def _read_vectors(path: Path) -> Embeddings:
    rows = [line.split() for line in read_lines(path)[1:] if not line.startswith("</s>")]
    phrases = Ragged.from_rows(list(map(int, row[0].split(_JOINT))) for row in rows)
    return Embeddings(phrases, np.array([row[1:] for row in rows], np.float32))


def _spread(values: Sequence[float]) -> str:
    return f"{min(values):.1f} to {max(values):.1f}%"


def check_epochs(log: Path) -> None:
    """As published, phrase2vec stops at the first end of its file: on one thread, after one epoch."""
    progress = re.findall(r"Progress: ([\d.]+)%  Words", log.read_text("utf-8", "replace"))
    if not progress or float(progress[-1]) < 95:
        raise RuntimeError(
            f"phrase2vec did not train for all epochs; see {log} and docs/measurements.md#speed"
        )


def _phrase2vec(peers: Path, folder: PeerFolder) -> None:
    """phrase2vec needs a list of n-grams, which monoses' script counts, as it does in monoses."""
    options = {"cbow": 0, "hs": 0, "sample": 0, "threads": 1, "min-count": EMBEDDING.min_count}
    options |= {"size": EMBEDDING.dimensions, "window": EMBEDDING.window, "negative": EMBEDDING.negatives}
    options |= {"iter": EMBEDDING.epochs}
    counter = (
        sys.executable,
        peers / "monoses/training/extract-ngrams.py",
        "--min-count",
        EMBEDDING.min_count,
    )
    for code in CODES:
        phrases = []
        for order, limit in ((2, EMBEDDING.bigrams), (3, EMBEDDING.trigrams)):
            folder.call(
                *counter, "--min-order", order, "--max-order", order, stdin=f"mono.{code}", to="counts"
            )
            counted = [line.split("\t") for line in read_lines(folder / "counts")]
            phrases += [phrase for _, phrase in sorted(counted, key=lambda entry: -int(entry[0]))[:limit]]
        write_lines(folder / f"phrases.{code}", phrases)
        paths = {"train": f"mono.{code}", "phrases": f"phrases.{code}", "output": f"theirs.{code}"}
        words = (word for key, value in (options | paths).items() for word in (f"-{key}", value))
        folder.call(peers / "phrase2vec/word2vec", *words)
        check_epochs(folder / "stdout")


def embeddings(space: Workspace) -> Blocks:
    """Both go from a text file to a text file of vectors, and so both count the n-grams."""
    text, folder = _multi30k(space.data), PeerFolder(space.folder("embeddings"))
    for code, side in zip(CODES, text.sides, strict=True):
        folder.write(f"mono.{code}", side)

    def train(seed: int) -> None:
        for number, code in enumerate(CODES):
            vectors = train_embeddings(folder.read(f"mono.{code}"), EMBEDDING, 2 * seed + number)
            _write_vectors(folder / f"ours-{seed}.{code}", vectors)

    def bli(name: str) -> float:
        x, z = (_read_vectors(folder / f"{name}.{code}") for code in CODES)
        return text.bli(map_embeddings(x, z, MAPPING.model_copy(update={"patience": 5}), 1))

    inputs = [f"mono.{code}" for code in CODES]
    theirs = folder.once("phrase2vec", inputs, partial(_phrase2vec, space.peers, folder))
    ours = [timed(partial(train, seed)) for seed in range(RUNS)]
    quality = f"BLI {_spread([bli(f'ours-{seed}') for seed in range(RUNS)])}, and {bli('theirs'):.1f}%"
    yield "embeddings", speed_table([Speeds("Phrase embeddings", "phrase2vec", [theirs], ours, quality)])


def mapping(space: Workspace) -> Blocks:
    """Both read and write text files. Each run has its own seed, and stops by the same rule."""
    text, folder = _multi30k(space.data), PeerFolder(space.folder("mapping"))
    inputs = [f"vectors.{code}" for code in CODES]
    for seed, (name, side) in enumerate(zip(inputs, text.sides, strict=True)):
        _write_vectors(folder / name, train_embeddings(side, EMBEDDING, seed))

    def outputs(who: str, seed: int) -> list[Path]:
        return [folder / f"{who}-{seed}.{code}" for code in CODES]

    def run_vecmap(seed: int) -> None:
        script = space.peers / "vecmap/map_embeddings.py"
        folder.call(sys.executable, script, "--identical", "--seed", seed, *inputs, *outputs("theirs", seed))

    def run_ours(seed: int) -> None:
        x, z = (_read_vectors(folder / name) for name in inputs)
        mapped = map_embeddings(x, z, MAPPING, seed)
        for path, side in zip(outputs("ours", seed), (mapped.source, mapped.target), strict=True):
            _write_vectors(path, side)

    def bli(who: str, seed: int) -> float:
        sides = map(_read_vectors, outputs(who, seed))
        return text.bli(SharedSpace(*(Embeddings(side.phrases, unit_length(side.vectors)) for side in sides)))

    theirs = [folder.once(f"vecmap-{seed}", inputs, partial(run_vecmap, seed)) for seed in range(RUNS)]
    ours = [timed(partial(run_ours, seed)) for seed in range(RUNS)]
    spreads = (_spread([bli(who, seed) for seed in range(RUNS)]) for who in ("ours", "theirs"))
    yield (
        "mapping",
        speed_table([Speeds("Mapping", "VecMap", theirs, ours, "BLI {}, and {}".format(*spreads))]),
    )
