"""Joint byte-pair encoding (Sennrich et al. 2016) of tokenised text, by SentencePiece."""

import io
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import sentencepiece
from numpy.typing import NDArray

from umtkit.errors import ToolkitError
from umtkit.neural.settings import SubwordSettings
from umtkit.ragged import Ragged
from umtkit.text.preprocess import Bitext
from umtkit.vocabulary import Vocabulary

PAD, UNKNOWN, END = range(3)
MASK = UNKNOWN  # No text has it, because an unknown character becomes bytes.
LONGEST = 250  # subwords; a longer line is not trained on, and is translated in pieces

_SAMPLE_LINES = 2_000_000  # of each language
_BLOCK_LINES = 100_000
_BYTES = 256
_TOKEN = re.compile(r"[^ \n\r]+")  # A model can spell a line break in bytes.


@dataclass(frozen=True, eq=False)
class Subwords:
    """A BPE model. A character that was not in the training text becomes bytes, so nothing is unknown."""

    model: NDArray[np.uint8]

    @cached_property
    def _processor(self) -> sentencepiece.SentencePieceProcessor:
        return sentencepiece.SentencePieceProcessor(model_proto=self.model.tobytes())

    def __len__(self) -> int:
        return len(self._processor)

    def encode(self, text: Ragged, vocabulary: Vocabulary) -> Ragged:
        blocks = (text[start : start + _BLOCK_LINES] for start in range(0, len(text), _BLOCK_LINES))
        return Ragged.joined(
            Ragged.from_rows(self._processor.encode(_lines(block, vocabulary), num_threads=1))
            for block in blocks
        )

    def encode_pairs(self, bitext: Bitext, vocabulary: Vocabulary) -> Bitext:
        return Bitext(self.encode(bitext.source, vocabulary), self.encode(bitext.target, vocabulary))

    def decode(self, text: Ragged, vocabulary: Vocabulary) -> Ragged:
        return vocabulary.encode(_TOKEN.findall(self._processor.decode(row)) for row in text)

    def translate(self, text: Ragged, vocabulary: Vocabulary, search: Callable[[Ragged], Ragged]) -> Ragged:
        """Translate words into words. `search` gets subwords, in rows that are neither empty nor too long."""
        return self.decode(self.encode(text, vocabulary).in_pieces(LONGEST, search), vocabulary)


def learn_subwords(texts: Sequence[Ragged], vocabulary: Vocabulary, settings: SubwordSettings) -> Subwords:
    """Learn joint BPE. The smaller text is repeated, so that both languages have as many lines."""
    count = min(_SAMPLE_LINES, max(map(len, texts)))
    samples = [text[np.arange(count) * len(text) // count] for text in texts]
    lines = [line for sample in samples for line in _lines(sample, vocabulary)]
    stored = io.BytesIO()
    sentencepiece.SentencePieceTrainer.train(
        sentence_iterator=iter(lines),
        model_writer=stored,
        model_type="bpe",
        vocab_size=settings.merges + len(set().union(" ", *lines)) + _BYTES + END + 1,
        hard_vocab_limit=False,
        character_coverage=1,
        byte_fallback=True,
        normalization_rule_name="identity",
        split_by_unicode_script=False,
        split_by_number=False,
        max_sentence_length=2**30,
        pad_id=PAD,
        unk_id=UNKNOWN,
        eos_id=END,
        bos_id=-1,
        num_threads=1,
        minloglevel=2,
    )
    return Subwords(np.frombuffer(stored.getvalue(), np.uint8))


def trainable(bitext: Bitext) -> Bitext:
    """Drop the sentence pairs in which a side is empty or has too many subwords."""
    lengths = np.stack([bitext.source.lengths, bitext.target.lengths])
    keep = (lengths.min(axis=0) > 0) & (lengths.max(axis=0) <= LONGEST)
    if not keep.any():
        raise ToolkitError(f"none of {len(keep)} sentence pairs has 1 to {LONGEST} subwords a side")
    return Bitext(bitext.source[keep], bitext.target[keep])


def _lines(text: Ragged, vocabulary: Vocabulary) -> list[str]:
    return list(map(" ".join, vocabulary.decode(text)))
