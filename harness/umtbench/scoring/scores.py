"""The scores of whole outputs."""

import logging
from collections.abc import Mapping, Sequence
from typing import Self

from pydantic import BaseModel

from umtbench.common.errors import InputError
from umtbench.common.names import unknown
from umtbench.common.units import counted
from umtbench.scoring.alignment import check_aligned, lines_without_reference, name_references
from umtbench.scoring.metrics import Measurement, Metric, References, Scoring, Source
from umtbench.scoring.metrics.bleu import BLEU
from umtbench.scoring.metrics.chrf import CHRF
from umtbench.scoring.metrics.registry import METRICS, built_in_metric
from umtbench.scoring.statistics import finite_score, left_out_warnings, measure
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

    @classmethod
    def of(cls, measurements: Mapping[Metric, Measurement], further: Sequence[Metric] = ()) -> Self:
        bleu, chrf = measurements[BLEU], measurements[CHRF]
        return cls(
            bleu=BLEU.corpus_score(bleu.statistics),
            chrf=CHRF.corpus_score(chrf.statistics),
            bleu_signature=bleu.signature,
            chrf_signature=chrf.signature,
            metrics={
                metric.name: finite_score(metric, measurements[metric].statistics) for metric in further
            },
            metric_signatures={metric.name: measurements[metric].signature for metric in further},
        )


def score(
    hypotheses: Sequence[str],
    references: References,
    *,
    tokenize: str | None = None,
    lowercase: bool = False,
    normalize: bool = True,
    language: str | None = None,
    metrics: Sequence[Metric | str] = (),
    source: Source = None,
) -> Scores:
    """Score detokenised lines. `references` holds one list of lines for each reference translation.

    `tokenize` names BLEU's tokeniser. By default it suits `language`, or else the references' script.
    `lowercase` applies to BLEU and chrF. `normalize=False` scores the lines as they are, as sacreBLEU does.
    `metrics` are further metrics: names of built-in ones, or what `open_metrics` gives. Some need `source`.
    """
    further = list(map(_as_metric, metrics))
    check_aligned([("the output", hypotheses)], name_references(references))
    if source is not None:
        check_aligned([("the source", source)], name_references(references))
    if normalize:
        kept = lines_with_reference(references)
        hypotheses, *references = ([lines[n] for n in kept] for lines in (hypotheses, *references))
        source = source and [source[n] for n in kept]
    scoring = Scoring(tokenize or default_tokenizer(language, references), lowercase, normalize, language)
    measurements = measure(dict.fromkeys([BLEU, CHRF, *further]), hypotheses, references, scoring, source)
    for warning in left_out_warnings(measurements):
        log.warning("%s", warning)
    return Scores.of(measurements, further)


def _as_metric(metric: Metric | str) -> Metric:
    if found := built_in_metric(metric) if isinstance(metric, str) else metric:
        return found
    known = [other.name for other in METRICS]
    raise InputError(f"{unknown('built-in metric', str(metric), known)} (`open_metrics` loads the others)")


def lines_with_reference(references: References) -> list[int]:
    """Return the positions at which an output could be right, and warn of any others."""
    dropped = set(lines_without_reference(references))
    if dropped:
        log.warning(
            "%s of %s have no reference, and are left out (first: line %s)",
            f"{len(dropped):,}",
            counted(len(references[0]), "line"),
            f"{min(dropped) + 1:,}",
        )
    return [n for n in range(len(references[0])) if n not in dropped]
