"""Every metric, with NIST and METEOR, on random subsets of a test set (Turchi et al. 2012, A.3)."""

from collections.abc import Sequence
from importlib.metadata import version
from types import SimpleNamespace

import numpy as np
from pydantic import BaseModel
from sacrebleu.metrics.bleu import BLEU

from umtbench.language.codes import base_language
from umtbench.scoring.metrics import Metric, References, Scoring
from umtbench.scoring.metrics.ter import MAX_LINE_WORDS
from umtbench.scoring.normalizing import as_scored
from umtbench.scoring.statistics import SentenceStatistics
from umtbench.stats.bootstrap import Floats

_NIST_ORDER = 5


class Subset(BaseModel):
    lines: int
    scores: dict[str, float | None]


def describe_variants(language: str) -> str:
    matches = "exact and Porter-stem matches" if _is_english(language) else "exact matches"
    return (
        f"NIST and METEOR are NLTK {version('nltk')}'s, on BLEU's tokens. NIST has {_NIST_ORDER}-grams, "
        "weighted by the subset's own references. METEOR is Lavie and Agarwal's of 2007, lowercased, "
        f"with {matches} and no WordNet, as a mean over sentences. "
        f"TER leaves out sentences of over {MAX_LINE_WORDS} words."
    )


def score_subsets(
    output: Sequence[str],
    references: References,
    statistics: SentenceStatistics,
    sizes: Sequence[int],
    repeats: int,
    language: str,
    scoring: Scoring,
) -> list[Subset]:
    """Subsets are drawn without replacement, and are the same for every output on this test."""
    from nltk.stem import PorterStemmer
    from nltk.translate.meteor_score import meteor_score
    from nltk.translate.nist_score import corpus_nist

    output, *references = as_scored([output, *references], references, scoring)
    tokenizer = BLEU(tokenize=scoring.tokenize).tokenizer

    def tokenize(line: str) -> list[str]:
        return str(tokenizer(line.lower() if scoring.lowercase else line)).split()

    hyps = list(map(tokenize, output))
    refs = [
        [tokenize(ref) for ref in lines if ref.strip()] or [[]] for lines in zip(*references, strict=True)
    ]
    stemmer = PorterStemmer() if _is_english(language) else SimpleNamespace(stem=str)
    # WordNet is a separate download, and only English has it.
    resources = {"stemmer": stemmer, "wordnet": SimpleNamespace(synsets=lambda word: [])}
    meteors = np.array([meteor_score(*sentence, **resources) for sentence in zip(refs, hyps, strict=True)])

    def nist(indices: Sequence[int]) -> float:
        chosen_hyps, chosen_refs = [hyps[n] for n in indices], [refs[n] for n in indices]
        # NLTK divides by the number of n-grams of each order, and an order that has none adds nothing.
        order = min(_NIST_ORDER, max(map(len, chosen_hyps)))
        return (
            float(corpus_nist(chosen_refs, chosen_hyps, order)) if order and any(map(any, chosen_refs)) else 0
        )

    subsets = []
    for size in sizes:
        random = np.random.default_rng(size)
        for _ in range(repeats):
            indices = random.choice(len(output), size, replace=False).tolist()
            scores = {metric.title: _score_rows(metric, rows[indices]) for metric, rows in statistics.items()}
            scores |= {"NIST": nist(indices), "METEOR": 100 * meteors[indices].mean()}
            subsets.append(Subset(lines=size, scores=scores))
    return subsets


def _score_rows(metric: Metric, rows: Floats) -> float | None:
    """Score the sentences that the metric could measure, if there are any."""
    measured = rows[np.isfinite(rows).all(axis=1)]
    return metric.corpus_score(measured) if len(measured) else None


def _is_english(language: str) -> bool:
    return base_language(language) == "en"
