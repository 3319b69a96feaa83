"""Speed compared with phrase2vec, VecMap and monoses, on disjoint halves of Multi30k fr-en."""

import json
import re
import shutil
import sys
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from itertools import count
from pathlib import Path

import numpy as np
import peers
from ruamel.yaml import YAML
from speed_race import Bench

from umtbench.api import load_results
from umtbench.common.text import read_lines, write_lines
from umtbench.language.dictionary import extract_dictionary
from umtbench.scoring import score_files
from umtkit.ragged import Ragged
from umtkit.similarity import unit_length
from umtkit.text.preprocess import TextSettings, clean_and_split, tokenize
from umtkit.unsupervised.phrase2vec import Embeddings, EmbeddingSettings, train_embeddings
from umtkit.unsupervised.vecmap import MappingSettings, SharedSpace, map_embeddings


def artetxe_params(**changes: object) -> dict[str, object]:
    """The defaults of `artetxe`, which are the published method's, with some changes."""
    manifest = YAML(typ="safe").load(Path(__file__).parents[1] / "systems/artetxe/system.yaml")
    return {**manifest["params"], **changes}


HALF = 14_500
CODES = ("fr", "en")
EMBEDDING = EmbeddingSettings.from_params(
    artetxe_params(
        embedding_bigrams=500, embedding_trigrams=500, embedding_dimensions=100, embedding_epochs=15
    ),
    "embedding",
)
MAPPING = MappingSettings.from_params(artetxe_params(mapping_seed="identical"), "mapping")
_JOINT = "&#32;"  # phrase2vec's separator between the words of an n-gram


@dataclass(frozen=True)
class Multi30k:
    sides: list[Ragged]
    dictionary: dict[int, int]

    def bli(self, space: SharedSpace) -> float:
        lexicon = space.lexicon()
        return 100 * float(np.mean([lexicon.get(word) == right for word, right in self.dictionary.items()]))


@cache
def multi30k(bench: Bench) -> Multi30k:
    french, english = (read_lines(bench.data / f"multi30k/train.{code}.gz") for code in CODES)
    settings = TextSettings.from_params(artetxe_params(text_lowercase=True), "text")
    text = tokenize("fr", french[:HALF], "en", english[-HALF:], settings)
    sides = [clean_and_split("", side, settings, 1, 1).train for side in (text.source, text.target)]
    for code, side in zip(CODES, sides, strict=True):
        bench.write(f"mono.{code}", side)
    words, _ = extract_dictionary(set(zip(french, english, strict=True)), ("fr", "en"), limit=1000)
    ids = text.pipeline.vocabulary.ids
    return Multi30k(sides, dict(zip(ids(words), ids(right for (right,) in words.values()), strict=True)))


def _write_vectors(bench: Bench, name: str, embeddings: Embeddings) -> None:
    rows = zip(embeddings.phrases, embeddings.vectors.tolist(), strict=True)
    lines = (
        " ".join([_JOINT.join(map(str, phrase)), *(f"{x:.6f}" for x in vector)]) for phrase, vector in rows
    )
    write_lines(bench.out / name, ["{} {}".format(*embeddings.vectors.shape), *lines])


def _read_vectors(bench: Bench, name: str) -> Embeddings:
    rows = [line.split() for line in read_lines(bench.out / name)[1:] if not line.startswith("</s>")]
    phrases = Ragged.from_rows(list(map(int, row[0].split(_JOINT))) for row in rows)
    return Embeddings(phrases, np.array([row[1:] for row in rows], np.float32))


def _spread(values: Sequence[float]) -> str:
    return f"{min(values):.1f} to {max(values):.1f}%"


def _check_epochs(log: Path) -> None:
    """As published, phrase2vec stops at the first end of its file: on one thread, after one epoch."""
    if float(re.findall(r"Progress: ([\d.]+)%  Words", log.read_text())[-1]) < 95:
        raise SystemExit("phrase2vec skipped epochs; see docs/measurements.md#speed")


def embeddings(bench: Bench) -> Iterator[str]:
    """phrase2vec is given its list of n-grams, while our time includes counting them."""
    text, seeds = multi30k(bench), count()
    for code, side in zip(CODES, text.sides, strict=True):
        phrases = train_embeddings(side, EMBEDDING.model_copy(update={"epochs": 1}), 0).phrases
        bench.write(f"phrases.{code}", phrases[phrases.lengths > 1])
    options = {
        "cbow": 0,
        "hs": 0,
        "sample": 0,
        "threads": 1,
        "min-count": EMBEDDING.min_count,
        "iter": EMBEDDING.epochs,
    }
    options |= {"size": EMBEDDING.dimensions, "window": EMBEDDING.window, "negative": EMBEDDING.negatives}
    ours: list[list[Embeddings]] = []

    def theirs() -> None:
        for code in CODES:
            arguments = options | {
                "train": f"mono.{code}",
                "phrases": f"phrases.{code}",
                "output": f"theirs.{code}",
            }
            bench.call(
                bench.peers["phrase2vec"],
                *(x for key, value in arguments.items() for x in (f"-{key}", value)),
            )
            _check_epochs(bench.out / "stdout")

    def bli(x: Embeddings, z: Embeddings) -> float:
        return text.bli(map_embeddings(x, z, MAPPING.model_copy(update={"patience": 5}), 1))

    times = bench.race(
        theirs,
        lambda: ours.append(
            [train_embeddings(bench.read(f"mono.{code}"), EMBEDDING, next(seeds)) for code in CODES]
        ),
    )
    peer = bli(*(_read_vectors(bench, f"theirs.{code}") for code in CODES))
    yield times.row(
        "Phrase embeddings", "phrase2vec", f"BLI {_spread([bli(*both) for both in ours])} against {peer:.1f}%"
    )


def mapping(bench: Bench) -> Iterator[str]:
    """Both read and write text files. Each run has its own seed, and stops by the same rule."""
    text, their_bli, our_bli = multi30k(bench), list[float](), list[float]()
    for seed, (code, side) in enumerate(zip(CODES, text.sides, strict=True)):
        _write_vectors(bench, f"vectors.{code}", train_embeddings(side, EMBEDDING, seed))
    inputs, mapped = ([f"{name}.{code}" for code in CODES] for name in ("vectors", "mapped"))

    def bli() -> float:
        sides = (_read_vectors(bench, name) for name in mapped)
        return text.bli(SharedSpace(*(Embeddings(side.phrases, unit_length(side.vectors)) for side in sides)))

    def theirs() -> None:
        script = bench.peers["vecmap"] / "map_embeddings.py"
        bench.call(sys.executable, script, "--identical", "--seed", len(their_bli), *inputs, *mapped)
        their_bli.append(bli())

    def ours() -> None:
        space = map_embeddings(
            _read_vectors(bench, inputs[0]), _read_vectors(bench, inputs[1]), MAPPING, len(our_bli)
        )
        _write_vectors(bench, mapped[0], space.source)
        _write_vectors(bench, mapped[1], space.target)
        our_bli.append(bli())

    times = bench.race(theirs, ours)
    yield times.row("Mapping", "VecMap", f"BLI {_spread(our_bli)} against {_spread(their_bli)}")


def pipeline(bench: Bench) -> Iterator[str]:
    """From raw text to a translated test, with the settings of peers.yaml: three rounds, and no tuning."""
    comparison, monoses = YAML(typ="safe").load(peers.PEERS)["monoses"], bench.peers["monoses"]
    folder = bench.out / "pipeline"
    suite = peers.write_suite(comparison, bench.data, folder)
    params = comparison["runs"]["same-settings"]["params"] | {"refinement_joint": True}
    common = ("--working", folder / "monoses", "--threads", 1, "--cube-pruning-pop-limit", 100)
    languages = ("--src-lang", "fr", "--trg-lang", "en")

    def theirs() -> None:
        shutil.rmtree(folder / "monoses", ignore_errors=True)
        train = (
            sys.executable,
            monoses / "train.py",
            *common,
            *languages,
            "--src",
            folder / "train.fr",
            "--trg",
            folder / "train.en",
        )
        sizes = (
            "--dev-size",
            100,
            "--vocab-cutoff",
            200_000,
            2000,
            2000,
            "--emb-size",
            100,
            "--emb-iter",
            15,
        )
        bench.call(*train, *sizes, "--to-step", 6, to="monoses.log")
        _check_epochs(bench.out / "monoses.log")
        shutil.copytree(folder / "monoses/step6", folder / "monoses/step7")  # in the place of tuning
        bench.call(*train, "--from-step", 8, "--to-step", 8, "--no-backtranslation-tuning")
        translate = (
            sys.executable,
            monoses / "translate.py",
            folder / "monoses",
            "--step",
            8,
            "--threads",
            1,
        )
        bench.call(
            *translate, "--src", "fr", "--trg", "en", stdin="pipeline/test.fr", to="pipeline/theirs.en"
        )

    def ours() -> None:
        shutil.rmtree(folder / "runs", ignore_errors=True)
        keys = {f"system.{name}": json.dumps(value) for name, value in params.items()}
        peers.bench("run", {"suite": suite, "system": "artetxe", "seeds": 1, "out": folder / "runs"} | keys)

    times = bench.race(theirs, ours)
    our_bleu = next(row.bleu for row in load_results(folder / "runs") if row.final)
    [peer] = score_files([folder / "theirs.en"], [folder / "test.en"])
    yield times.row("Unsupervised pipeline", "monoses", f"BLEU {our_bleu:.2f} against {peer.bleu:.2f}")
