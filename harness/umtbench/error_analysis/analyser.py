"""The analysis of any number of systems on one test, and the explanation of a difference between two."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cache, cached_property
from typing import NamedTuple, Self

import numpy as np

from umtbench.error_analysis.causes import Errors, errors_by_cause
from umtbench.error_analysis.figures import Figures, figures_of, mean_figures
from umtbench.error_analysis.phrases import Phrase, best_phrases
from umtbench.error_analysis.profile import Profile, profile_of
from umtbench.error_analysis.reference import Reference
from umtbench.error_analysis.sentences import DifferingLine, differing_lines
from umtbench.error_analysis.statements import Statement, TestedCause, rank_causes, state_causes
from umtbench.scoring.metrics import Metric, References, Scoring
from umtbench.scoring.metrics.bleu import BLEU
from umtbench.scoring.metrics.chrf import CHRF
from umtbench.scoring.normalizing import as_scored
from umtbench.scoring.statistics import SentenceStatistics, resample
from umtbench.scoring.untranslated import words_to_translate
from umtbench.stats.bootstrap import ROUNDING, ResampledScores, mean_over_shared_seeds
from umtbench.stats.breakdown import Resampler
from umtbench.stats.significance import ScoreDifference


@dataclass(frozen=True)
class TestText:
    id: str
    """A hash of the references."""
    source: Sequence[str] | None
    references: References
    documents: Sequence[str] | None
    scoring: Scoring
    training: Mapping[str, int] | None = None
    """What `count_words` gives for the target side of the training text."""
    numbers: Sequence[int] | None = None
    """Each line's number in its file, if some lines were left out."""


@dataclass(frozen=True, eq=False)
class Outputs:
    """One system's outputs on a test, by seed."""

    name: str
    lines: dict[int, list[str]]
    statistics: dict[int, SentenceStatistics]
    """They include chrF and the headline metric."""


class ShownOutput(NamedTuple):
    text: str
    score: float
    seed: int | None
    """None if the system has only one."""


class Sentence(NamedTuple):
    number: int
    source: str | None
    references: list[str]
    outputs: list[ShownOutput]


@dataclass(frozen=True)
class Examples:
    """Each pair has those in which the first system leads, and then those in which the second does."""

    phrases: tuple[list[Phrase], list[Phrase]]
    sentences: tuple[list[Sentence], list[Sentence]]
    sentence_metric: Metric


@dataclass(frozen=True)
class Explanation:
    names: tuple[str, str]
    metric: Metric
    scores: tuple[ResampledScores, ResampledScores]
    figures: tuple[Figures, Figures]
    errors: Errors

    @classmethod
    def over_cells(cls, cells: Sequence[Self]) -> Self | None:
        """The mean, in which each cell counts alike. None if a system has no seed that all the cells have."""

        def means(
            pairs: Sequence[Sequence[ResampledScores]],
        ) -> tuple[ResampledScores, ResampledScores] | None:
            first, second = map(mean_over_shared_seeds, zip(*pairs, strict=True))
            return (first, second) if first and second else None

        if len(cells) == 1:
            return cells[0]
        if (scores := means([cell.scores for cell in cells])) is None:
            return None
        errors = {
            cause: pair for cause in cells[0].errors if (pair := means([c.errors[cause] for c in cells]))
        }
        return cls(cells[0].names, cells[0].metric, scores, mean_figures([c.figures for c in cells]), errors)

    @cached_property
    def difference(self) -> ScoreDifference:
        return ScoreDifference.between(*self.scores)

    @property
    def leader(self) -> int | None:
        lead = self.metric.sign * self.difference.size
        return None if abs(lead) <= ROUNDING else int(lead < 0)

    @cached_property
    def causes(self) -> list[TestedCause]:
        return rank_causes(self.errors)

    @cached_property
    def statements(self) -> list[Statement]:
        return state_causes(self.causes, self.names, self.figures, self.leader)


class Analyser:
    """Words are compared with each line's first reference that is not blank. Scores use all references."""

    def __init__(self, test: TestText) -> None:
        self.test, self._resampler = test, Resampler(test.id, test.documents)
        references = self._as_scored(test.references)
        source = None if test.source is None else self._as_scored([test.source])[0]
        first = [next(filter(str.strip, lines), "") for lines in zip(*references, strict=True)]
        self.reference = Reference(first, source, test.scoring, test.training)
        self._to_translate = None if source is None else words_to_translate(source, references)
        self._profiles = cache(self._make_profiles)
        self.figures = cache(self._figures)
        self.scores = cache(self._scores)

    def explain(self, first: Outputs, second: Outputs, metric: Metric) -> Explanation | None:
        """Return None unless both have a score of the metric."""
        a, b = self.scores(first, metric), self.scores(second, metric)
        if not (a and b):
            return None
        errors = errors_by_cause(self._profiles(first), self._profiles(second), self._resampler)
        figures = self.figures(first, metric), self.figures(second, metric)
        return Explanation((first.name, second.name), metric, (a, b), figures, errors)

    def examples(self, first: Outputs, second: Outputs, headline: Metric) -> Examples:
        """Sentences are ranked by the headline metric, but not by BLEU, which is erratic on one sentence."""
        metric, sides = CHRF if headline is BLEU else headline, (first, second)
        scores = [
            np.array([metric.score(seed[metric]) for seed in side.statistics.values()]) for side in sides
        ]
        test, lengths = self.test, self.reference.words.lengths

        def sentence(line: DifferingLine) -> Sentence:
            at, outputs = line.position, []
            for side, of_side, index in zip(sides, scores, line.seeds, strict=True):
                seed = list(side.lines)[index]
                outputs.append(
                    ShownOutput(
                        side.lines[seed][at], of_side[index, at], seed if len(side.lines) > 1 else None
                    )
                )
            references = [lines[at] for lines in test.references if lines[at].strip()]
            number = test.numbers[at] if test.numbers else at + 1
            return Sentence(number, test.source[at] if test.source else None, references, outputs)

        ahead, behind = (
            list(map(sentence, lines))
            for lines in differing_lines([metric.sign * s for s in scores], lengths)
        )
        phrases = best_phrases(self.reference, self._profiles(first), self._profiles(second), self._resampler)
        return Examples(phrases, (ahead, behind), metric)

    def _scores(self, outputs: Outputs, metric: Metric) -> ResampledScores | None:
        return resample(metric, outputs.statistics, self.test.id, self.test.documents)

    def _figures(self, outputs: Outputs, metric: Metric) -> Figures:
        statistics = [of_seed[metric] for of_seed in outputs.statistics.values()]
        return figures_of(
            self._profiles(outputs), metric, statistics, self._resampler, self.test.source is not None
        )

    def _make_profiles(self, outputs: Outputs) -> dict[int, Profile]:
        texts = zip(outputs.lines, self._as_scored(list(outputs.lines.values())), strict=True)
        return {seed: profile_of(lines, self.reference, self._to_translate) for seed, lines in texts}

    def _as_scored(self, texts: Sequence[Sequence[str]]) -> list[list[str]]:
        # Case is needed to find names, so it is not yet lowered.
        return as_scored(texts, self.test.references, self.test.scoring._replace(lowercase=False))
