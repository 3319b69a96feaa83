"""The scores of whole outputs."""

import logging
import math
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from pydantic import BaseModel

from umtbench.common.text import read_bounded
from umtbench.scoring.alignment import NamedLines, check_aligned
from umtbench.scoring.diagnostics import output_warnings, tokenizer_warnings
from umtbench.scoring.metrics import Measurement, Metric, References, Scoring
from umtbench.scoring.metrics.registry import METRICS
from umtbench.scoring.metrics.ter import TER
from umtbench.scoring.statistics import FORMAT_1_COLUMNS, left_out_warnings, measure

log = logging.getLogger(__name__)

MAX_SCORED_BYTES = 128 * 2**20
"""The limit for one file, because it is held in memory with all its n-grams."""


class Scores(BaseModel, frozen=True):
    """Corpus scores, each with the signature that says how it was computed."""

    bleu: float
    chrf: float
    bleu_signature: str
    chrf_signature: str
    metrics: dict[str, float | None] = {}
    """The scores of any further metrics, by name. A score is None if it was left out."""
    metric_signatures: dict[str, str] = {}


def score_fields(measurements: Mapping[Metric, Measurement]) -> dict[str, Any]:
    """Lay out scores for a record. The metrics of format 1 have their own fields, and others share two."""
    fields: dict[str, Any] = {"metrics": {}, "metric_signatures": {}}
    for metric, (statistics, signature, _) in measurements.items():
        number = metric.corpus_score(statistics)
        value = number if math.isfinite(number) else None
        if metric.name in FORMAT_1_COLUMNS:
            fields[metric.name] = value
            fields[f"{metric.name}_signature"] = signature
        else:
            fields["metrics"][metric.name] = value
            fields["metric_signatures"][metric.name] = signature
    return fields


def score(
    hypotheses: Sequence[str], references: References, *, tokenize: str | None = None, lowercase: bool = False
) -> Scores:
    """Score detokenised lines. `references` holds one list of lines for each reference translation.

    `tokenize` names BLEU's tokeniser (13a by default). `lowercase` applies to BLEU and chrF.
    """
    # Scores has no field for TER.
    metrics = [metric for metric in METRICS if metric is not TER]
    measurements = measure(metrics, hypotheses, references, Scoring(tokenize, lowercase))
    for warning in left_out_warnings(measurements):
        log.warning("%s", warning)
    return Scores(**score_fields(measurements))


def score_files(
    hyps: Sequence[Path], refs: Sequence[Path], *, tokenize: str | None = None, lowercase: bool = False
) -> list[Scores]:
    """Score each file of `hyps` against all of `refs`, and log any sign that a score will mislead."""
    outputs, named_references = _read(hyps), _read(refs)
    check_aligned(outputs, named_references)
    references = [lines for _, lines in named_references]
    scores = [score(lines, references, tokenize=tokenize, lowercase=lowercase) for _, lines in outputs]
    for warning in tokenizer_warnings(references, tokenize):
        log.warning("%s", warning)
    for name, lines in outputs:
        for warning in output_warnings(references[0], lines, references):
            log.warning("%s: %s", name, warning)
    return scores


def _read(paths: Sequence[Path]) -> list[NamedLines]:
    return [(str(path), read_bounded(path, MAX_SCORED_BYTES)) for path in paths]
