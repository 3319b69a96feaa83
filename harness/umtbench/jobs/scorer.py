"""Scores of stored outputs, computed once for each identity."""

import threading
from importlib.metadata import version

from umtbench import digest
from umtbench.jobs.folder import ResultsFolder
from umtbench.jobs.model import Scored
from umtbench.prepare.model import TestSet, WordList
from umtbench.scoring import LexiconScore, output_warnings, score, score_lexicon, tokenizer_warnings
from umtbench.store import Text


class Scorer:
    def __init__(self, folder: ResultsFolder) -> None:
        self._folder = folder
        # sacreBLEU does not promise that its tokenisers are thread-safe.
        self._one_at_a_time = threading.Lock()
        self.version = digest.of_values(version("sacrebleu"), digest.of_own_code("scoring/*.py"))

    def translations(self, output: Text, test: TestSet, tokenize: str | None) -> Scored:
        path = self._folder.score(
            digest.of_values(self.version, output, test.source, test.references, tokenize)
        )
        with self._one_at_a_time:
            if scored := Scored.find(path):
                return scored
            source, lines, *references = map(self._folder.store.read, (test.source, output, *test.references))
            scored = Scored(
                scores=score(lines, references, tokenize=tokenize),
                warnings=output_warnings(source, lines, references)
                + tokenizer_warnings(references, tokenize),
            )
            scored.save(path)
            return scored

    def lexicon(self, output: Text, dictionary: WordList) -> LexiconScore:
        words, accepted, answers = map(
            self._folder.store.read, (dictionary.words, dictionary.translations, output)
        )
        entries = {word: tuple(line.split("\t")) for word, line in zip(words, accepted, strict=True)}
        return score_lexicon(entries, dict(zip(words, answers, strict=True)))
