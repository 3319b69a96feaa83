"""Choosing what estimates a language model: our code, in memory, or KenLM's lmplz, on disk."""

import logging
import math
import shutil
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from umtkit.errors import ToolkitError
from umtkit.memory import memory_limit
from umtkit.ragged import Ragged
from umtkit.smt.kneser_ney import LanguageModelSettings, kneser_ney
from umtkit.smt.language_model import LanguageModel
from umtkit.smt.lmplz import PROGRAM, lmplz
from umtkit.stats import record
from umtkit.text.segmenter import count_words

log = logging.getLogger(__name__)

# Our estimator's peak memory per word of raw text and per order; see benchmarks/language_model_cost.py.
_BYTES_PER_WORD_AND_ORDER = 80
_MIN_BUDGET_MB = 64


class EstimatorSettings(LanguageModelSettings):
    estimator: str  # "builtin", "lmplz" or "auto"
    memory_mb: int  # the most memory that estimation should take


@dataclass(frozen=True)
class Estimator:
    words: int
    settings: EstimatorSettings
    budget_mb: int
    scratch: Path | None = None

    @staticmethod
    def for_texts(
        texts: Iterable[Iterable[str]], settings: EstimatorSettings, scratch: Path | None = None
    ) -> "Estimator":
        """Choose by the largest text. The texts are raw lines, so the choice is known before any work."""
        words = max(map(count_words, texts))
        half_mb = memory_limit() // 2 // 10**6  # the other half is for the text and the other models
        return Estimator(words, settings, min(settings.memory_mb, max(half_mb, _MIN_BUDGET_MB)), scratch)

    @property
    def builtin_mb(self) -> int:
        """The memory that our estimator would need."""
        return math.ceil(self.words * self.settings.order * _BYTES_PER_WORD_AND_ORDER / 10**6)

    @property
    def name(self) -> str:
        if self.settings.estimator != "auto":
            return self.settings.estimator
        return "builtin" if self.builtin_mb <= self.budget_mb else "lmplz"

    def check(self) -> None:
        """Fail now, and not after hours of training, if lmplz is needed and missing."""
        if self.name == "lmplz" and not shutil.which(PROGRAM):
            raise ToolkitError(
                f"KenLM's lmplz is not on PATH, and is needed because {self._why_lmplz()}. "
                "Use runtime=docker, whose image has it; or build it in the kenlm package's source, with "
                "Boost (`cmake -B build && cmake --build build --target lmplz`); "
                f"or set system.lm_estimator=builtin, which would take about {self.builtin_mb:,} MB"
            )

    def kneser_ney(self, text: Ragged) -> LanguageModel:
        self.check()
        record("lm_estimator", self.name)
        if self.name == "builtin":
            return kneser_ney(text, self.settings)
        if self.settings.estimator == "auto":
            # The report gets a note, because the two round differently and the choice can depend on memory.
            log.warning("The language model is lmplz's, because %s.", self._why_lmplz())
        return lmplz(text, self.settings, self.budget_mb, self.scratch)

    def _why_lmplz(self) -> str:
        if self.settings.estimator == "lmplz":
            return "lm_estimator=lmplz"
        source = "lm_memory_mb" if self.budget_mb == self.settings.memory_mb else "half of this job's memory"
        return f"{self.words:,} words are too many to count in {self.budget_mb:,} MB ({source})"
