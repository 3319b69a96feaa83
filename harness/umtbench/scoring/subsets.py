"""Five metrics on random subsets of a test set (Turchi et al. 2012, A.3)."""

from collections.abc import Sequence
from importlib.metadata import version
from types import SimpleNamespace

import numpy as np
from pydantic import BaseModel
from sacrebleu.metrics.bleu import BLEU

from umtbench.scoring.statistics import METRICS, Floats, scores_of_sentences
from umtbench.scoring.ter import TER_WORDS

_NIST_ORDER = 5


class Subset(BaseModel):
    lines: int
    scores: dict[str, float | None]


def variants(language: str) -> str:
    matches = "exact and Porter-stem matches" if _is_english(language) else "exact matches"
    return (
        f"NIST and METEOR are NLTK {version('nltk')}'s, on BLEU's tokens. "
        f"NIST has {_NIST_ORDER}-grams, weighted by "
        "the subset's own references. METEOR is Lavie and Agarwal's of 2007, lowercased, "
        f"with {matches} and no "
        "WordNet, as a mean over sentences. "
        f"TER leaves out sentences of over {TER_WORDS} words."
    )


def score_subsets(
    output: Sequence[str],
    references: Sequence[Sequence[str]],
    statistics: Floats,
    sizes: Sequence[int],
    repeats: int,
    *,
    language: str,
    tokenize: str | None,
    lowercase: bool,
) -> list[Subset]:
    """Subsets are drawn without replacement, and are the same for every output on this test."""
    from nltk.stem import PorterStemmer
    from nltk.translate.meteor_score import meteor_score
    from nltk.translate.nist_score import corpus_nist

    tokenizer = BLEU(tokenize=tokenize).tokenizer

    def tokens(line: str) -> list[str]:
        return str(tokenizer(line.lower() if lowercase else line)).split()

    given = list(map(tokens, output))
    wanted = [
        [tokens(line) for line in lines if line.strip()] or [[]] for lines in zip(*references, strict=True)
    ]
    # WordNet is a separate download, and only English has it.
    resources = {
        "stemmer": PorterStemmer() if _is_english(language) else SimpleNamespace(stem=str),
        "wordnet": SimpleNamespace(synsets=lambda word: []),
    }
    meteors = np.array([meteor_score(*sentence, **resources) for sentence in zip(wanted, given, strict=True)])

    def nist(places: Sequence[int]) -> float:
        chosen, answers = [given[n] for n in places], [wanted[n] for n in places]
        # NLTK divides by the number of n-grams of each order, and an order that has none adds nothing.
        order = min(_NIST_ORDER, max(map(len, chosen)))
        return float(corpus_nist(answers, chosen, order)) if order and any(map(any, answers)) else 0

    subsets = []
    for size in sizes:
        random = np.random.default_rng(size)
        for _ in range(repeats):
            places = random.choice(len(output), size, replace=False).tolist()
            scores = dict(zip(METRICS, scores_of_sentences(statistics[places]), strict=True))
            scores |= {"NIST": nist(places), "METEOR": 100 * meteors[places].mean()}
            subsets.append(
                Subset(lines=size, scores={k: None if np.isnan(v) else v for k, v in scores.items()})
            )
    return subsets


def _is_english(language: str) -> bool:
    return language.lower().replace("_", "-").partition("-")[0] in ("en", "eng")
