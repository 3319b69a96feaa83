"""Training text: tokenised, truecased, filtered and numbered."""

import logging
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from umtkit import _native
from umtkit.errors import ToolkitError
from umtkit.ragged import Ragged
from umtkit.settings import Settings
from umtkit.text.pipeline import LanguageProcessor, TextPipeline
from umtkit.vocabulary import Vocabulary

log = logging.getLogger(__name__)

MIN_SENTENCES = 20
_MAX_RATIO = 9


class TextSettings(Settings):
    min_tokens: int
    max_tokens: int
    lowercase: bool = False  # Systems that have no `text_lowercase` truecase their text.


@dataclass(frozen=True)
class Monolingual:
    train: Ragged
    dev: Ragged


@dataclass(frozen=True)
class Bitext:
    source: Ragged
    target: Ragged

    def __post_init__(self) -> None:
        if len(self.source) != len(self.target):
            raise ToolkitError(f"parallel text has {len(self.source)} and {len(self.target)} lines")

    def cleaned(self, settings: TextSettings) -> "Bitext":
        """Drop the pairs that are too short, too long, or too different in length to be aligned."""
        shorter = np.minimum(self.source.lengths, self.target.lengths)
        longer = np.maximum(self.source.lengths, self.target.lengths)
        keep = (shorter >= settings.min_tokens) & (longer <= settings.max_tokens)
        keep &= longer <= _MAX_RATIO * shorter
        if not keep.any():
            raise ToolkitError(
                f"none of {len(keep)} sentence pairs has {settings.min_tokens} to {settings.max_tokens} "
                "tokens a side; training needs one sentence on each line"
            )
        return Bitext(self.source[keep], self.target[keep])


@dataclass(frozen=True)
class Tokenized:
    """Two texts as ids, with the casing and spacing that were learned from them."""

    source: Ragged
    target: Ragged
    pipeline: TextPipeline
    target_language: LanguageProcessor

    def encode_target(self, lines: Iterable[str]) -> Ragged:
        return self.target_language.encode(lines, self.pipeline.vocabulary)

    def encode_pairs(self, source: Iterable[str], target: Iterable[str]) -> Bitext:
        return Bitext(self.pipeline.encode(source), self.encode_target(target))


def tokenize(
    source_code: str, source: Iterable[str], target_code: str, target: Iterable[str], settings: TextSettings
) -> Tokenized:
    """Tokenise both texts, and truecase or lowercase them. Each text is read more than once."""
    vocabulary = Vocabulary()
    source_language, source_ids = LanguageProcessor.learn(source_code, source, settings.lowercase, vocabulary)
    target_language, target_ids = LanguageProcessor.learn(target_code, target, settings.lowercase, vocabulary)
    detokenizer = target_language.learn_detokenizer(target, len(target_ids))
    pipeline = TextPipeline(source_language, detokenizer, vocabulary, target_language.casing)
    return Tokenized(source_ids, target_ids, pipeline, target_language)


def clean_and_split(code: str, text: Ragged, settings: TextSettings, held_out: int, seed: int) -> Monolingual:
    """Drop duplicates and lines of the wrong length, shuffle, and hold out up to a tenth for tuning."""
    first_occurrences = np.sort(np.unique(_native.hash_rows(text), return_index=True)[1])
    lengths = text.lengths[first_occurrences]
    distinct = first_occurrences[(lengths >= settings.min_tokens) & (lengths <= settings.max_tokens)]
    if len(distinct) < MIN_SENTENCES:
        lines = "line" if len(distinct) == 1 else "lines"
        raise ToolkitError(
            f"the {code} text has {len(distinct)} distinct {lines} of {settings.min_tokens} to "
            f"{settings.max_tokens} tokens; training needs at least {MIN_SENTENCES}, "
            "and a useful system about 100,000 words a language"
        )
    if held_out > len(distinct) // 10:
        held_out = len(distinct) // 10
        log.warning("Little text: only %d of %d lines are held out for tuning.", held_out, len(distinct))
    shuffled = distinct[np.random.default_rng(seed).permutation(len(distinct))]
    return Monolingual(train=text[shuffled[held_out:]], dev=text[shuffled[:held_out]])
