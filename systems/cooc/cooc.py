"""Unsupervised MT from counts of co-occurrence: a lexicon, a first table, and rounds of back-translation."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from umtkit.contract.job import Job, run
from umtkit.contract.model import ModelWriter
from umtkit.cooccurrence.choices import Choices, ChoiceSettings, best_forms, choices_of
from umtkit.cooccurrence.cognates import with_cognates
from umtkit.cooccurrence.lexicon import Lexicon, LexiconSettings, word_lexicon
from umtkit.cooccurrence.matching import Matcher, MatchingSettings, Pairs, Side
from umtkit.cooccurrence.refinement import Refiner, RefinerSettings
from umtkit.cooccurrence.table import TableSettings, first_translator
from umtkit.cooccurrence.units import Units
from umtkit.ragged import Ids, Ragged
from umtkit.smt.estimator import Estimator
from umtkit.smt.kneser_ney import LanguageModelSettings
from umtkit.smt.language_model import LanguageModel
from umtkit.stats import count
from umtkit.text.preprocess import clean_and_split, tokenize
from umtkit.unsupervised.back_translation import Translators
from umtkit.vocabulary import Vocabulary

log = logging.getLogger("umtkit.cooc")

_FEW_STRINGS = 30


class Params(RefinerSettings):
    lm: LanguageModelSettings
    matching: MatchingSettings
    lexicon: LexiconSettings
    choice: ChoiceSettings
    table: TableSettings


@dataclass(frozen=True)
class Matching:
    source_stems: Ids
    target_stems: Ids
    lexicon: Lexicon


@dataclass(frozen=True)
class Induction:
    translators: Translators
    forward_choices: Choices
    backward_choices: Choices
    new_words: list[str]  # the forms that the choices added to the vocabulary, in order


def train(job: Job) -> None:
    params, model = Params.from_sections(job.params), ModelWriter(job.model, job.stats)
    estimator = Estimator.for_texts([job.lines("src"), job.lines("trg")], params.lm, job.scratch)
    if job.until != "lexicon":
        estimator.check()

    text = tokenize(job.src_lang, job.lines("src"), job.trg_lang, job.lines("trg"), params.text)
    source = clean_and_split(job.src_lang, text.source, params.text, params.refinement.held_out, job.seed)
    target = clean_and_split(job.trg_lang, text.target, params.text, params.refinement.held_out, job.seed)
    vocabulary = text.pipeline.vocabulary
    x, z = (side.train[: params.matching.lines] for side in (source, target))
    stages = Stages(x, z, vocabulary.spellings(), params)

    matching = model.step("matching", stages.matching)
    model.add_lexicon("matching", best_forms(matching.lexicon, x, vocabulary), text.pipeline)
    if job.until == "lexicon":
        model.finish(text.pipeline)
        return

    source_lm = model.step("source_lm", estimator.kneser_ney, source.train)
    target_lm = model.step("target_lm", estimator.kneser_ney, target.train)
    induced = model.step("induction", stages.induction, matching, vocabulary, source_lm, target_lm)
    vocabulary.ids(induced.new_words)  # They are missing if an earlier attempt did that step.
    both, choices = induced.translators, (induced.forward_choices, induced.backward_choices)
    model.add_translator("induced", both.forward)

    ratio = float(text.target.lengths.mean() / text.source.lengths.mean())
    source, target = replace(source, train=x), replace(target, train=z)
    refiner = Refiner(source, target, choices, vocabulary.spellings(), ratio, params, job.threads)
    for number in range(1, params.refinement.rounds + 1):
        both = model.step(f"refinement_{number}", refiner.refine, both)
        model.add_translator(f"back-translation-{number}", both.forward)
    model.finish(text.pipeline)


@dataclass(frozen=True)
class Stages:
    x: Ragged
    z: Ragged
    spellings: Sequence[str]  # before any stage adds to the vocabulary
    params: Params

    @cached_property
    def matcher(self) -> Matcher:
        settings = self.params.matching
        return Matcher(
            Side.of(self.x, self.spellings, settings), Side.of(self.z, self.spellings, settings), settings
        )

    def matching(self) -> Matching:
        count("shared_strings", shared := len(self.matcher.identical()[0]) - 1)
        if shared < _FEW_STRINGS:
            log.warning(
                "The texts share only %d strings, which may be too few to start the matching.", shared
            )
        pairs = self.matcher.learn()
        return Matching(*pairs, self._lexicon(self.matcher, pairs))

    def induction(
        self, matching: Matching, vocabulary: Vocabulary, source_lm: LanguageModel, target_lm: LanguageModel
    ) -> Induction:
        x, z, params, known = self.x, self.z, self.params, len(vocabulary)
        reverse = self._lexicon(self.matcher.reversed(), (matching.target_stems, matching.source_stems))
        there = choices_of(matching.lexicon, x, z, vocabulary, params.choice)
        back = choices_of(reverse, z, x, vocabulary, params.choice)
        spellings = vocabulary.spellings()
        both = Translators(
            first_translator(there, x, z, target_lm, spellings, params.table),
            first_translator(back, z, x, source_lm, spellings, params.table),
        )
        return Induction(both, there, back, spellings[known:])

    def _lexicon(self, matcher: Matcher, pairs: Pairs) -> Lexicon:
        target_words, settings = Units.of(matcher.target.text, self.spellings).numbers, self.params.lexicon
        return with_cognates(word_lexicon(matcher, pairs, self.spellings, settings), target_words, settings)


if __name__ == "__main__":
    run(train=train)
