"""Two threads against one, in wall time."""

import time
from collections.abc import Callable
from functools import partial
from statistics import median

from benchmarks.common.costs import timed
from benchmarks.common.measurement import Blocks
from benchmarks.common.peers import RUNS
from benchmarks.common.runs import default_params
from benchmarks.common.tables import table
from benchmarks.common.workspace import Workspace
from benchmarks.speed_supervised import PHRASES, QUICK_SEARCH, TRIGRAMS, europarl
from umtkit.smt.decoder import Translator
from umtkit.smt.kneser_ney import kneser_ney
from umtkit.smt.training import align_words, extract_phrases
from umtkit.unsupervised.phrase2vec import EmbeddingSettings, train_embeddings


def measure(space: Workspace) -> Blocks:
    text = europarl(space.data)
    links = align_words(text.train, threads=2)
    translator = Translator.untuned(
        extract_phrases(text.train, links, PHRASES, 2), kneser_ney(text.train.target, TRIGRAMS)
    )
    params = default_params("artetxe") | {"embedding_dimensions": 128, "embedding_epochs": 2}
    embedding = EmbeddingSettings.from_params(params, "embedding")
    stages: dict[str, Callable[..., object]] = {
        "Word alignment": partial(align_words, text.train),
        "Phrase extraction": partial(extract_phrases, text.train, links, PHRASES),
        "Decoding": partial(translator.translate, text.test.source[:1000], QUICK_SEARCH),
        "Phrase embeddings": partial(train_embeddings, text.train.target, embedding, 1),
    }
    rows = []
    for name, work in stages.items():
        rounds = [[timed(partial(work, threads=n), time.monotonic) for n in (1, 2)] for _ in range(RUNS)]
        one, two = map(median, zip(*rounds, strict=True))
        rows.append([name, f"{one:.2f}", f"{two:.2f}", f"{one / two:.2f}"])
    yield "threads", table(["Stage", "One thread", "Two", "Ratio"], rows)
