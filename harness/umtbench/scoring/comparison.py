"""The paired bootstrap test of two outputs' BLEU (Koehn 2004)."""

from collections.abc import Sequence

import numpy as np
from pydantic import BaseModel

from umtbench.common.errors import InputError
from umtbench.scoring.alignment import check_aligned, lines_without_reference, name_references
from umtbench.scoring.metrics import References, Scoring
from umtbench.scoring.metrics.bleu import BLEU
from umtbench.scoring.statistics import sentence_statistics
from umtbench.scoring.tokenizers import default_tokenizer
from umtbench.stats.bootstrap import ROUNDING, SAMPLES, SEED, resample_sums, sum_by_document


class Comparison(BaseModel, frozen=True):
    """BLEU of `a` minus BLEU of `b`, with its 95% percentile interval and two-sided p-value."""

    difference: float
    low: float
    high: float
    p_value: float


def paired_bootstrap(
    a: Sequence[str],
    b: Sequence[str],
    references: References,
    *,
    samples: int = SAMPLES,
    seed: int = SEED,
    tokenize: str | None = None,
    lowercase: bool = False,
    normalize: bool = True,
    language: str | None = None,
    documents: Sequence[str] | None = None,
) -> Comparison:
    """Test whether two outputs differ by more than the choice of test text explains.

    `documents` gives the id of each line's document. Whole documents are then resampled.
    """
    check_aligned([("the first output", a), ("the second output", b)], name_references(references))
    if samples < 1:
        raise InputError(f"the bootstrap needs at least 1 sample, not {samples}")
    if documents is not None and (len(documents) != len(a) or len(set(documents)) < 2):
        raise InputError(f"`documents` needs an id for each of the {len(a)} lines, and two different ids")
    scoring = Scoring(tokenize or default_tokenizer(language, references), lowercase, normalize, language)
    statistics = np.array([sentence_statistics(BLEU, output, references, scoring) for output in (a, b)])
    if normalize:
        statistics[:, lines_without_reference(references)] = 0
    observed = float(np.subtract(*BLEU.score(statistics.sum(axis=1))))
    differences = np.subtract(
        *BLEU.score(resample_sums(sum_by_document(statistics, documents), samples, seed))
    )

    # Shifting by the observed difference gives the distribution under the null hypothesis. Ties count as
    # extreme, so that identical outputs get p = 1.
    extreme = int(np.sum(np.abs(differences - observed) >= abs(observed) - ROUNDING))
    low, high = np.percentile(differences, [2.5, 97.5])
    return Comparison(difference=observed, low=low, high=high, p_value=(extreme + 1) / (samples + 1))
