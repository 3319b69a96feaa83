"""The scores of whole outputs."""

import logging
import math
from collections.abc import Mapping, Sequence
from typing import Any

from pydantic import BaseModel

from umtbench.common.units import counted
from umtbench.scoring.alignment import check_aligned, lines_without_reference, name_references
from umtbench.scoring.metrics import Measurement, Metric, References, Scoring
from umtbench.scoring.metrics.registry import METRICS
from umtbench.scoring.metrics.ter import TER
from umtbench.scoring.statistics import FORMAT_1_COLUMNS, left_out_warnings, measure
from umtbench.scoring.tokenizers import default_tokenizer

log = logging.getLogger(__name__)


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
    hypotheses: Sequence[str],
    references: References,
    *,
    tokenize: str | None = None,
    lowercase: bool = False,
    normalize: bool = True,
    language: str | None = None,
) -> Scores:
    """Score detokenised lines. `references` holds one list of lines for each reference translation.

    `tokenize` names BLEU's tokeniser. By default it suits `language`, or else the references' script.
    `lowercase` applies to BLEU and chrF. `normalize=False` scores the lines as they are, as sacreBLEU does.
    """
    check_aligned([("the output", hypotheses)], name_references(references))
    if normalize:
        hypotheses, *references = drop_lines_without_reference([hypotheses], references)
    scoring = Scoring(tokenize or default_tokenizer(language, references), lowercase, normalize, language)
    # Scores has no field for TER.
    measurements = measure([m for m in METRICS if m is not TER], hypotheses, references, scoring)
    for warning in left_out_warnings(measurements):
        log.warning("%s", warning)
    return Scores(**score_fields(measurements))


def drop_lines_without_reference(outputs: Sequence[Sequence[str]], references: References) -> list[list[str]]:
    """Return the outputs and then the references, without the lines for which no output could be right."""
    dropped = set(lines_without_reference(references))
    if dropped:
        log.warning(
            "%s of %s have no reference, and are left out (first: line %s)",
            f"{len(dropped):,}",
            counted(len(references[0]), "line"),
            f"{min(dropped) + 1:,}",
        )
    return [[line for n, line in enumerate(lines) if n not in dropped] for lines in (*outputs, *references)]
