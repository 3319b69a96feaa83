"""Peak memory and time of both language-model estimators on one text, and how far their models differ.

python benchmarks/language_model_cost.py TEXT [--order 5] [--prune 0 1] [--memory-mb 64 8000]

lmplz must be on PATH. Each step runs in a new process, whose peak includes Python and the ids.
"""

import argparse
import math
import multiprocessing
import os
import tempfile
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor, wait
from contextlib import suppress
from pathlib import Path

import numpy as np
import psutil

from umtbench.common.text import iter_lines, read_lines
from umtkit import files
from umtkit.ragged import Ragged
from umtkit.smt.estimator import Estimator, EstimatorSettings
from umtkit.smt.language_model import LanguageModel
from umtkit.text.pipeline import LanguageProcessor
from umtkit.vocabulary import Vocabulary


def cost(step: Callable[..., None], *args: object) -> tuple[int, float]:
    """The peak bytes of a new process and its children, sampled every 10 ms, and its CPU seconds."""
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        worker = psutil.Process(pool.submit(os.getpid).result())
        running, peak = pool.submit(step, *args), 0
        while wait([running], timeout=0.01).not_done:
            with suppress(psutil.NoSuchProcess):
                # Between fork and exec, a child reports its parent's memory.
                children = [child for child in worker.children() if child.name() == "lmplz"]
                peak = max(peak, sum(process.memory_info().rss for process in (worker, *children)))
        running.result()
        return peak, sum(worker.cpu_times()[:4])


def tokenize(text: Path, language: str, ids: Path) -> None:
    files.write_arrays(ids, LanguageProcessor.learn(language, read_lines(text), False, Vocabulary())[1])


def estimate(ids: Path, estimator: Estimator, model: Path) -> None:
    files.write_arrays(model, estimator.kneser_ney(files.read_arrays(ids, Ragged)))


def query(ids: Path, model: Path) -> None:
    """Load the model into memory, as the decoder does."""
    files.read_arrays(model, LanguageModel).score(files.read_arrays(ids, Ragged))


def difference(first: Path, second: Path) -> tuple[int, float]:
    """The number of n-grams, and the worst difference in a log10 probability or back-off weight."""
    a, b = (files.read_arrays(path, LanguageModel) for path in (first, second))
    if not all(np.array_equal(getattr(a, name), getattr(b, name)) for name in ("prefix", "suffix", "word")):
        raise SystemExit("the two models have different n-grams")
    worst = max(np.abs(a.log_prob - b.log_prob).max(), np.abs(a.backoff - b.backoff).max())
    return len(a.word) - 1, float(worst) / math.log(10)


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("text", type=Path)
    parser.add_argument("--language", default="en")
    parser.add_argument("--order", type=int, default=5)
    parser.add_argument("--prune", type=int, nargs="+", default=[0, 1])
    parser.add_argument("--memory-mb", type=int, nargs="*", default=[64, 8000], help="lmplz's budgets")
    arguments = parser.parse_args()
    words = sum(len(line.split()) for line in iter_lines(arguments.text))

    def row(step: str, measured: tuple[int, float], *others: str) -> None:
        peak, seconds = measured
        cells = [step, f"{peak / 1e6:,.0f}", f"{peak / words:.0f}", f"{seconds:.1f}", *others]
        print(f"| {' | '.join(cells)} |", flush=True)

    print(f"{words:,} words, order {arguments.order}\n")
    print("| Step | Peak, MB | Bytes a word | CPU s | N-grams | Worst entry, against builtin |")
    print("|---|--:|--:|--:|--:|--:|")
    with tempfile.TemporaryDirectory() as folder:
        ids = Path(folder, "ids")
        row("Tokenising", cost(tokenize, arguments.text, arguments.language, ids), "", "")
        for prune in arguments.prune:
            for budget in [0, *arguments.memory_mb]:
                settings = EstimatorSettings(
                    order=arguments.order,
                    prune=prune,
                    estimator="lmplz" if budget else "builtin",
                    memory_mb=budget,
                )
                model = Path(folder, settings.estimator)
                measured = cost(estimate, ids, Estimator(words, settings, budget), model)
                count, worst = difference(model, Path(folder, "builtin"))
                step = f"lmplz in {budget} MB" if budget else "builtin"
                row(f"{step}, `lm_prune={prune}`", measured, f"{count:,}", f"{worst:.1e}" if budget else "")
            row(f"Querying, `lm_prune={prune}`", cost(query, ids, model), f"{count:,}", "")


if __name__ == "__main__":
    main()
