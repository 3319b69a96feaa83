"""The bootstrap against sacreBLEU's, and two threads against one."""

import json
import sys
import time
from collections.abc import Callable, Iterator
from functools import partial
from itertools import count

import numpy as np
from speed_race import Bench
from speed_supervised import PHRASES, QUICK_SEARCH, TRIGRAMS, europarl
from speed_unsupervised import artetxe_params

from umtbench.common.text import read_lines
from umtbench.scoring.metrics import Scoring
from umtbench.scoring.metrics.bleu import BLEU
from umtbench.stats.bootstrap import Floats, resample_sums
from umtkit.smt.decoder import Translator
from umtkit.smt.kneser_ney import kneser_ney
from umtkit.smt.training import align_words, extract_phrases
from umtkit.unsupervised.phrase2vec import EmbeddingSettings, train_embeddings

SAMPLES = 1000


def bootstrap(bench: Bench) -> Iterator[str]:
    """Ten WMT22 systems. sacreBLEU starts from their text, as it must, and we from stored statistics."""
    folder = bench.data / "wmt22-ru-en"
    outputs, reference = sorted(folder.glob("*.hyp.*")), next(folder.glob("*.ref.A.*"))
    np.save(
        bench.out / "statistics.npy",
        [BLEU.measure(read_lines(path), [read_lines(reference)], Scoring()).statistics for path in outputs],
    )

    seeds = count(1)  # A repeated seed would reuse its draws, and so would not time them.

    def half_widths() -> Floats:
        scores = BLEU.score(resample_sums(np.load(bench.out / "statistics.npy"), SAMPLES, next(seeds)))
        return np.asarray(np.ptp(np.percentile(scores, [2.5, 97.5], axis=1), axis=0) / 2)

    words = (
        sys.executable,
        "-m",
        "sacrebleu",
        reference,
        "-i",
        *outputs,
        "--paired-bs",
        "--paired-bs-n",
        SAMPLES,
        "-f",
        "json",
    )
    times = bench.race(partial(bench.call, *words, to="sacrebleu.json"), half_widths)
    theirs = [system["BLEU"]["ci"] for system in json.loads((bench.out / "sacrebleu.json").read_bytes())]
    gap = np.abs(half_widths() - theirs).max()
    yield times.row(
        "Paired bootstrap",
        "`sacrebleu --paired-bs`",
        f"intervals of ±{np.mean(theirs):.2f} differ by at most {gap:.2f}",
    )


def threads(bench: Bench) -> Iterator[str]:
    """This measures wall-clock time, so the machine must be otherwise idle."""
    text = europarl(bench)
    links = align_words(text.train, threads=2)
    translator = Translator.untuned(
        extract_phrases(text.train, links, PHRASES, 2), kneser_ney(text.train.target, TRIGRAMS)
    )
    embedding = EmbeddingSettings.from_params(
        artetxe_params(embedding_dimensions=128, embedding_epochs=2), "embedding"
    )
    stages: dict[str, Callable[..., object]] = {
        "Word alignment": partial(align_words, text.train),
        "Phrase extraction": partial(extract_phrases, text.train, links, PHRASES),
        "Decoding": partial(translator.translate, text.test.source[:1000], QUICK_SEARCH),
        "Phrase embeddings": partial(train_embeddings, text.train.target, embedding, 1),
    }
    for name, work in stages.items():
        times = bench.race(partial(work, threads=1), partial(work, threads=2), time.monotonic)
        yield times.row(f"{name}, two threads", "one thread", "")
