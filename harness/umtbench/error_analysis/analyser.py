"""The analysis of any number of systems on one test, and the explanation of a difference between two."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cache, cached_property
from typing import NamedTuple, Self, TypeVar

import numpy as np

from umtbench.error_analysis.causes import Errors, errors_by_cause
from umtbench.error_analysis.figures import Figures, figures_of, mean_figures
from umtbench.error_analysis.phrases import Phrase, PhraseFinder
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

_Item = TypeVar("_Item")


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
    warnings: Sequence[str] = ()
    """Faults of form, such as shifted lines. They would make any cause misleading."""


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
    warnings: list[str]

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
        warnings = list(dict.fromkeys(warning for cell in cells for warning in cell.warnings))
        return cls(
            cells[0].names,
            cells[0].metric,
            scores,
            mean_figures([c.figures for c in cells]),
            errors,
            warnings,
        )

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
    """With several references, a line's words are matched against each that is not blank.

    So the analysis has a row for each line and reference. The rows of a line are resampled together.
    """

    def __init__(self, test: TestText) -> None:
        self.test, references = test, self._as_scored(test.references, test)
        rows = [
            (number, line)
            for number, lines in enumerate(zip(*references, strict=True))
            for line in list(filter(str.strip, lines)) or [""]
        ]
        self._lines = [number for number, _ in rows]
        """The line of each row."""
        documents = test.documents or list(map(str, range(len(references[0]))))
        self._resampler = Resampler(test.id, self._by_row(documents))
        source, self._to_translate = None, None
        if test.source is not None:
            [lines] = self._as_scored([test.source], test)
            source, self._to_translate = (
                self._by_row(lines),
                self._by_row(words_to_translate(lines, references)),
            )
        self.reference = Reference([line for _, line in rows], source, test.scoring, test.training)
        self._lengths = np.bincount(self._lines, self.reference.words.lengths) / np.bincount(self._lines)
        """Each line's mean length in its references."""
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
        warnings = [f"{side.name}: {warning}" for side in (first, second) for warning in side.warnings]
        return Explanation((first.name, second.name), metric, (a, b), figures, errors, warnings)

    def examples(self, first: Outputs, second: Outputs, headline: Metric) -> Examples:
        """Sentences are ranked by the headline metric, but not by BLEU, which is erratic on one sentence."""
        metric, sides = CHRF if headline is BLEU else headline, (first, second)
        scores = [
            np.array([metric.score(seed[metric]) for seed in side.statistics.values()]) for side in sides
        ]
        test, lengths = self.test, self._lengths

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
        phrases = self._phrases.best(self._profiles(first), self._profiles(second))
        return Examples(phrases, (ahead, behind), metric)

    @cached_property
    def _phrases(self) -> PhraseFinder:
        return PhraseFinder(self.reference, self._resampler)

    def _scores(self, outputs: Outputs, metric: Metric) -> ResampledScores | None:
        return resample(metric, outputs.statistics, self.test.id, self.test.documents)

    def _figures(self, outputs: Outputs, metric: Metric) -> Figures:
        """A line's score already uses all its references, so only its first row counts for the scores."""
        statistics = [of_seed[metric][self._lines] for of_seed in outputs.statistics.values()]
        lengths = np.where(np.diff(self._lines, prepend=-1), self._lengths[self._lines], np.nan)
        has_source = self.test.source is not None
        return figures_of(self._profiles(outputs), metric, statistics, lengths, self._resampler, has_source)

    def _make_profiles(self, outputs: Outputs) -> dict[int, Profile]:
        texts = zip(outputs.lines, self._as_scored(list(outputs.lines.values()), self.test), strict=True)
        return {
            seed: profile_of(self._by_row(lines), self.reference, self._to_translate) for seed, lines in texts
        }

    def _by_row(self, by_line: Sequence[_Item]) -> list[_Item]:
        return [by_line[line] for line in self._lines]

    @staticmethod
    def _as_scored(texts: Sequence[Sequence[str]], test: TestText) -> list[list[str]]:
        # Case is needed to find names, so it is not yet lowered.
        return as_scored(texts, test.references, test.scoring._replace(lowercase=False))
