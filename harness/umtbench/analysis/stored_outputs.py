"""Reads stored results in the form that the error analysis takes."""

from collections import Counter
from collections.abc import Callable, Mapping
from functools import cache

from umtbench.analysis.runs import CellRuns
from umtbench.common import digest
from umtbench.common.store import Text
from umtbench.error_analysis.analyser import Analyser, Outputs, TestText
from umtbench.error_analysis.lexicons import Answers, CellLexicons
from umtbench.error_analysis.words import count_words
from umtbench.language.dictionary import words
from umtbench.prepare.model import TestSet
from umtbench.prepare.vocabulary import word_counts
from umtbench.results.folder import ResultsFolder
from umtbench.results.model import Job, TestResult
from umtbench.scoring.lexicon import mark_answers
from umtbench.scoring.metrics import Scoring
from umtbench.scoring.statistics import SentenceStatistics


class StoredOutputs:
    """Each method raises InputError if a text is lost. A training text is counted only once."""

    def __init__(self, folder: ResultsFolder) -> None:
        self._store = store = folder.store
        self._analyser = cache(self._make_analyser)
        self._target_counts = cache(lambda text, scoring: count_words(store.lines(text), scoring))
        self._source_counts = cache(self._count_source)

    def analyser(self, job: Job) -> Analyser:
        """For the job's headline test, with the word frequencies of its training text."""
        return self._analyser(job.tests[0], job.scoring, job.data.training["trg"])

    def outputs(
        self,
        name: str,
        cell: CellRuns,
        test: str,
        statistics: Callable[[Job, TestResult], SentenceStatistics],
    ) -> Outputs:
        """The last stage of each full run that has translated this test."""
        finals = [(run, final) for run in cell.full_runs if (final := run.final(test))]
        lines = {run.sample: self._store.read(final.translation.output) for run, final in finals}
        warnings = [
            f"{run.job.place}, seed {run.job.seed}: {text}"
            for run, final in finals
            for text in final.scored.warnings
        ]
        return Outputs(
            name, lines, {run.sample: statistics(run.job, final) for run, final in finals}, warnings
        )

    def lexicons(self, systems: Mapping[str, CellRuns]) -> CellLexicons | None:
        """`systems` has the unsupervised systems' runs on one cell, by name. None if they gave no lexicon."""
        job = next(iter(systems.values())).job
        if job.dictionary is None or not any(cell.blis for cell in systems.values()):
            return None
        (source, target), entries, answers = job.cell.languages, job.dictionary.read(self._store), []
        for name, cell in systems.items():
            for result in cell.results:
                for lexicon in result.outcome.lexicons if result.outcome else ():
                    given = self._store.read(lexicon.translation.output)
                    marks = mark_answers(entries, dict(zip(entries, given, strict=True)), target)
                    answers.append(Answers(name, lexicon.stage, result.job.seed, given, marks))
        seen = self._source_counts(job.data.training["src"], source)
        counts = [min((seen[word] for word in words(entry, source)), default=0) for entry in entries]
        dictionary = job.dictionary
        return CellLexicons(
            dictionary.words.id,
            job.cell.id,
            job.cell.languages,
            entries,
            dictionary.extracted,
            counts,
            answers,
        )

    def _make_analyser(self, test: TestSet, scoring: Scoring, training: Text) -> Analyser:
        source, *references = map(self._store.read, (test.source, *test.references))
        counts = self._target_counts(training, scoring) if training.lines else None
        documents = test.read_documents(self._store)
        return Analyser(
            TestText(digest.of_values(test.references), source, references, documents, scoring, counts)
        )

    def _count_source(self, text: Text, language: str) -> Counter[str]:
        counts = Counter[str]()
        for part in word_counts(self._store.lines(text), language):
            counts.update(part)
        return counts
