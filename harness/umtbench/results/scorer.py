"""Scoring stored outputs. Each result is cached in the results folder, under the hash of its inputs."""

import threading

import numpy as np

from umtbench.common import digest
from umtbench.common.atomic import replacing
from umtbench.common.store import Text
from umtbench.prepare.model import TestSet, WordList
from umtbench.results.folder import ResultsFolder
from umtbench.results.model import HeadlineScores, Job, Scored, Subsets
from umtbench.results.statistics import load_statistics, scoring_version, statistics_id
from umtbench.scoring import LexiconScore, Scores, output_warnings, score_lexicon
from umtbench.scoring.metrics import Scoring
from umtbench.scoring.metrics.registry import METRICS
from umtbench.scoring.normalizing import normalization_warnings
from umtbench.scoring.scores import score_fields
from umtbench.scoring.statistics import left_out_warnings, measure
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
            fast_metrics = [metric for metric in METRICS if not metric.is_slow]
            scores = Scores(**score_fields(measure(fast_metrics, lines, references, scoring)))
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
        """Score an output with every metric, and store its per-sentence statistics."""
        identity = statistics_id(output, test, scoring)
        path, table_path = self._folder.score(identity), self._folder.statistics(identity)
        with self._lock:
            if (measured := HeadlineScores.find(path)) and table_path.exists():
                return measured
            lines, *references = map(self._folder.store.read, (output, *test.references))
            measurements = measure(METRICS, lines, references, scoring)
            tables = {metric.name: measurement.statistics for metric, measurement in measurements.items()}
            with replacing(table_path) as stream:
                np.save(stream, np.hstack(list(tables.values())).astype(np.float32))
            columns = {name: table.shape[1] for name, table in tables.items()}
            warnings = left_out_warnings(measurements)
            measured = HeadlineScores(
                id=identity, columns=columns, warnings=warnings, **score_fields(measurements)
            )
            measured.save(path)
            return measured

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
