"""Scores of stored outputs, computed once for each identity."""

import threading
from importlib.metadata import version

import numpy as np

from umtbench.common import digest
from umtbench.common.atomic import replacing
from umtbench.common.store import Text
from umtbench.prepare.model import TestSet, WordList
from umtbench.results.folder import ResultsFolder
from umtbench.results.model import Job, Measured, Scored, Subsets
from umtbench.scoring import LexiconScore, output_warnings, score, score_lexicon, tokenizer_warnings
from umtbench.scoring.metrics import Scoring
from umtbench.scoring.statistics import measure_with_warnings, scores_of
from umtbench.scoring.subsets import score_subsets, variants
from umtbench.scoring.ter import ter_signature
from umtbench.suite.sweep import Sweep

# Outputs are scored again when the code of one of these packages changes.
SCORING_PACKAGES = ("scoring", "language", "common")


class Scorer:
    def __init__(self, folder: ResultsFolder) -> None:
        self._folder = folder
        # sacreBLEU does not promise that its tokenisers are thread-safe.
        self._one_at_a_time = threading.Lock()
        self.version = digest.of_values(version("sacrebleu"), digest.of_own_code(*SCORING_PACKAGES))

    def translations(self, output: Text, test: TestSet, scoring: Scoring) -> Scored:
        path = self._folder.score(
            digest.of_values(self.version, output, test.source, test.references, scoring)
        )
        with self._one_at_a_time:
            if scored := Scored.find(path):
                return scored
            source, lines, *references = map(self._folder.store.read, (test.source, output, *test.references))
            scored = Scored(
                scores=score(lines, references, **scoring._asdict()),
                warnings=output_warnings(source, lines, references)
                + tokenizer_warnings(references, scoring.tokenize),
            )
            scored.save(path)
            return scored

    def measure(self, output: Text, test: TestSet, scoring: Scoring) -> Measured:
        name = digest.of_values("sentences", self.version, output, test.references, scoring)
        path, table = self._folder.score(name), self._folder.statistics(name)
        with self._one_at_a_time:
            if (measured := Measured.find(path)) and table.exists():
                return measured
            lines, *references = map(self._folder.store.read, (output, *test.references))
            statistics, warnings = measure_with_warnings(lines, references, *scoring)
            with replacing(table) as stream:
                np.save(stream, statistics.astype(np.float32))
            ter = scores_of(statistics.sum(axis=0))[2]
            measured = Measured(
                id=name,
                ter=None if np.isnan(ter) else ter,
                ter_signature=ter_signature(references, scoring.tokenize),
                warnings=warnings,
            )
            measured.save(path)
            return measured

    def subsets(self, output: Text, measured: Measured, job: Job, sweep: Sweep) -> Subsets:
        language, sizes = job.cell.languages[1], (sweep.test_lines, sweep.test_repeats)
        path = self._folder.score(digest.of_values(measured.id, variants(language), sizes))
        with self._one_at_a_time:
            if found := Subsets.find(path):
                return found
            lines, *references = map(self._folder.store.read, (output, *job.tests[0].references))
            statistics = np.load(self._folder.statistics(measured.id))
            scores = score_subsets(
                lines, references, statistics, *sizes, language=language, **job.scoring._asdict()
            )
            found = Subsets(scores=scores, variants=variants(language))
            found.save(path)
            return found

    def lexicon(self, output: Text, dictionary: WordList) -> LexiconScore:
        entries = dictionary.read(self._folder.store)
        return score_lexicon(entries, dict(zip(entries, self._folder.store.read(output), strict=True)))
