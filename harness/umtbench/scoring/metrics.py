"""BLEU and chrF, exactly as sacreBLEU computes them."""

import logging
import sys
from collections.abc import Sequence
from difflib import get_close_matches
from pathlib import Path
from typing import NamedTuple

from pydantic import BaseModel, ConfigDict
from sacrebleu.metrics.bleu import BLEU

from umtbench.common.errors import InputError
from umtbench.common.text import read_bounded
from umtbench.scoring.alignment import Named, check_aligned, numbered
from umtbench.scoring.chrf import CharacterF
from umtbench.scoring.diagnostics import output_warnings, tokenizer_warnings

log = logging.getLogger(__name__)

MAX_SCORED_BYTES = 128 * 2**20
"""Of one file, which is held in memory with all its n-grams."""


class Scoring(NamedTuple):
    """How a suite's outputs are scored."""

    tokenize: str | None = None
    lowercase: bool = False


class Scores(BaseModel):
    """Corpus scores from 0 to 100, each with the signature that says how it was computed."""

    model_config = ConfigDict(frozen=True)

    bleu: float
    chrf: float
    bleu_signature: str
    chrf_signature: str


def score(
    hypotheses: Sequence[str],
    references: Sequence[Sequence[str]],
    *,
    tokenize: str | None = None,
    lowercase: bool = False,
) -> Scores:
    """Score detokenised lines. `references` holds one list of lines for each reference translation.

    `tokenize` names BLEU's tokeniser (13a by default). `lowercase` applies to both metrics.
    """
    return _score_all([("the output", hypotheses)], numbered(references), tokenize, lowercase)[0]


def score_files(
    hyps: Sequence[Path], refs: Sequence[Path], *, tokenize: str | None = None, lowercase: bool = False
) -> list[Scores]:
    """Score each file of `hyps` against all of `refs`, and log any sign that a score will mislead."""
    outputs, references = _read(hyps), _read(refs)
    scores = _score_all(outputs, references, tokenize, lowercase)
    streams = [lines for _, lines in references]
    for warning in tokenizer_warnings(streams, tokenize):
        log.warning("%s", warning)
    for name, lines in outputs:
        for warning in output_warnings(streams[0], lines, streams):
            log.warning("%s: %s", name, warning)
    return scores


def check_tokenizer(name: str | None) -> None:
    """Raise unless sacreBLEU knows this tokeniser and can load it here. `None` is its default."""
    known = {tokenizer.lower(): tokenizer for tokenizer in BLEU.TOKENIZERS}
    if name is not None and name not in known.values():
        nearest = get_close_matches(name.lower(), known, n=1, cutoff=0.5)
        hint = f"did you mean {known[nearest[0]]!r}? " if nearest else ""
        raise InputError(f"unknown BLEU tokeniser {name!r}; {hint}sacreBLEU has {', '.join(known.values())}")
    try:
        BLEU(tokenize=name)
    # sacreBLEU exits the process when it cannot download a SentencePiece model over TLS.
    except (ImportError, RuntimeError, OSError, SystemExit) as error:
        reason = " ".join(str(error).split())
        raise InputError(
            f"sacreBLEU cannot load its tokeniser {name!r}: {reason} (use {sys.executable} -m pip)"
        ) from error


def _read(paths: Sequence[Path]) -> list[Named]:
    return [(str(path), read_bounded(path, MAX_SCORED_BYTES)) for path in paths]


def without_gaps(references: Sequence[Sequence[str]]) -> list[Sequence[str]]:
    """A blank line beside another reference is a gap, which sacreBLEU wants as None.

    It would take the blank for a translation of no words, and spare short output its brevity penalty.
    """
    by_sentence = [
        [line if line.strip() or not "".join(lines).strip() else None for line in lines]
        for lines in zip(*references, strict=True)
    ]
    return list(zip(*by_sentence, strict=True))


def _score_all(
    outputs: Sequence[Named], references: Sequence[Named], tokenize: str | None, lowercase: bool
) -> list[Scores]:
    check_aligned(outputs, references)
    check_tokenizer(tokenize)
    streams = without_gaps([lines for _, lines in references])
    # `force` only silences sacreBLEU's own test for tokenised output; `output_warnings` takes its place.
    bleu = BLEU(tokenize=tokenize, lowercase=lowercase, force=True, references=streams)
    chrf = CharacterF(lowercase=lowercase, references=streams)
    return [
        Scores(
            bleu=bleu.corpus_score(lines, None).score,
            chrf=chrf.corpus_score(lines, None).score,
            bleu_signature=bleu.get_signature().format(),
            chrf_signature=chrf.get_signature().format(),
        )
        for _, lines in outputs
    ]
