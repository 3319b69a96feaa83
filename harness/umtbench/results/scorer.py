"""Scoring stored outputs. Each result is cached in the results folder, under the hash of its inputs."""

import threading

import numpy as np

from umtbench.common import digest
from umtbench.common.atomic import replacing
from umtbench.common.store import Text
from umtbench.prepare.model import TestSet, WordList
from umtbench.results.folder import ResultsFolder
from umtbench.results.model import AddedScore, HeadlineScores, Job, Scored, Subsets
from umtbench.results.statistics import (
    added_score_id,
    load_statistics,
    scoring_version,
    statistics_id,
    store_rows,
)
from umtbench.scoring import LexiconScore, Scores, output_warnings, score_lexicon
from umtbench.scoring.metrics import Metric, Scoring
from umtbench.scoring.metrics.bleu import BLEU
from umtbench.scoring.metrics.chrf import CHRF
from umtbench.scoring.metrics.external import ExternalMetric
from umtbench.scoring.metrics.registry import DEFAULT_METRICS
from umtbench.scoring.metrics.ter import TER
from umtbench.scoring.normalizing import normalization_warnings
from umtbench.scoring.statistics import finite_score, left_out_warnings, measure
from umtbench.scoring.subsets import describe_variants, score_subsets
from umtbench.scoring.untranslated import is_in_target_script, untranslated
from umtbench.suite.sweep import Sweep


class Scorer:
    def __init__(self, folder: ResultsFolder) -> None:
        self._folder = folder
        # sacreBLEU does not promise that its tokenisers are thread-safe.
        self._lock = threading.Lock()
        self.version = scoring_version()

    def translations(self, output: Text, test: TestSet, scoring: Scoring) -> Scored:
        """Score an output with the fast metrics, and check its form."""
        identity = digest.of_values(self.version, output, test.source, test.references, scoring)
        with self._lock:
            if scored := Scored.find(self._folder.score(identity)):
                return scored
            source, lines, *references = map(self._folder.store.read, (test.source, output, *test.references))
            scores = Scores.of(measure([BLEU, CHRF], lines, references, scoring))
            warnings = output_warnings(source, lines, references)
            scored = Scored(
                scores=scores,
                warnings=warnings + normalization_warnings("the output", lines, scoring.normalize),
                untranslated=untranslated(source, lines, references),
                in_target_script=is_in_target_script(lines, references),
            )
            scored.save(self._folder.score(identity))
            return scored

    def measure(self, output: Text, test: TestSet, scoring: Scoring) -> HeadlineScores:
        """Score an output with the default metrics, and store its per-sentence statistics."""
        identity = statistics_id(output, test, scoring)
        path, table_path = self._folder.score(identity), self._folder.statistics(identity)
        with self._lock:
            if (measured := HeadlineScores.find(path)) and table_path.exists():
                return measured
            lines, *references = map(self._folder.store.read, (output, *test.references))
            measurements = measure(DEFAULT_METRICS, lines, references, scoring)
            with replacing(table_path) as stream:
                np.save(stream, np.hstack([m.statistics for m in measurements.values()]).astype(np.float32))
            measured = HeadlineScores(
                id=identity,
                ter=finite_score(TER, measurements[TER].statistics),
                ter_signature=measurements[TER].signature,
                warnings=left_out_warnings(measurements),
            )
            measured.save(path)
            return measured

    def added(
        self, metric: Metric, output: Text, test: TestSet, scoring: Scoring, known: AddedScore | None = None
    ) -> AddedScore:
        """Score an output with a metric of `metrics=`. `known` is reused if it is this very score."""
        identity, store = added_score_id(metric, output, test, scoring), self._folder.store
        added = known if known and known.id == identity else AddedScore.find(self._folder.score(identity))
        if not (added and added.statistics and store.intact(added.statistics)):
            source, lines, *references = map(store.read, (test.source, output, *test.references))
            with self._lock:
                measurements = measure([metric], lines, references, scoring, source)
            statistics, signature, _ = measurements[metric]
            added = AddedScore(
                id=identity,
                name=metric.name,
                score=finite_score(metric, statistics),
                signature=signature,
                statistics=store_rows(store, statistics),
                warnings=left_out_warnings(measurements),
            )
            added.save(self._folder.score(identity))
        # A title or a direction may have been edited, which changes no score.
        external = metric.description if isinstance(metric, ExternalMetric) else None
        return added.model_copy(update={"external": external})

    def subsets(self, output: Text, measured: HeadlineScores, job: Job, sweep: Sweep) -> Subsets:
        language, sizes = job.cell.languages[1], (sweep.test_lines, sweep.test_repeats)
        path = self._folder.score(digest.of_values(measured.id, describe_variants(language), sizes))
        with self._lock:
            if subsets := Subsets.find(path):
                return subsets
            lines, *references = map(self._folder.store.read, (output, *job.tests[0].references))
            statistics = load_statistics(self._folder, measured)
            scores = score_subsets(lines, references, statistics, *sizes, language, job.scoring)
            subsets = Subsets(scores=scores, variants=describe_variants(language))
            subsets.save(path)
            return subsets

    def lexicon(self, output: Text, dictionary: WordList, scoring: Scoring) -> LexiconScore:
        entries = dictionary.read(self._folder.store)
        answers = dict(zip(entries, self._folder.store.read(output), strict=True))
        return score_lexicon(entries, answers, scoring.language)
