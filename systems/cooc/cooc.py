"""Unsupervised MT from counts of co-occurrence: a lexicon, a first table, and rounds of back-translation."""

import logging
from collections.abc import Sequence
from dataclasses import replace

from umtkit.contract.job import Job, run
from umtkit.contract.model import ModelWriter
from umtkit.cooccurrence.choices import ChoiceSettings, best_forms, choices_of
from umtkit.cooccurrence.cognates import with_cognates
from umtkit.cooccurrence.lexicon import Lexicon, LexiconSettings, word_lexicon
from umtkit.cooccurrence.matching import Matcher, MatchingSettings, Pairs, Side
from umtkit.cooccurrence.refinement import Refiner, RefinerSettings
from umtkit.cooccurrence.table import TableSettings, first_translator
from umtkit.cooccurrence.units import Units
from umtkit.smt.estimator import Estimator
from umtkit.smt.kneser_ney import LanguageModelSettings
from umtkit.stats import count, timed
from umtkit.text.preprocess import clean_and_split, tokenize
from umtkit.unsupervised.back_translation import Translators

log = logging.getLogger("umtkit.cooc")

_FEW_STRINGS = 30


class Params(RefinerSettings):
    lm: LanguageModelSettings
    matching: MatchingSettings
    lexicon: LexiconSettings
    choice: ChoiceSettings
    table: TableSettings


def train(job: Job) -> None:
    params, model = Params.from_sections(job.params), ModelWriter(job.model, job.stats)
    estimator = Estimator.for_texts([job.lines("src"), job.lines("trg")], params.lm, job.scratch)
    if job.until != "lexicon":
        estimator.check()

    text = tokenize(job.src_lang, job.lines("src"), job.trg_lang, job.lines("trg"), params.text)
    source = clean_and_split(job.src_lang, text.source, params.text, params.refinement.held_out, job.seed)
    target = clean_and_split(job.trg_lang, text.target, params.text, params.refinement.held_out, job.seed)
    vocabulary = text.pipeline.vocabulary
    spellings = vocabulary.spellings()
    x, z = (side.train[: params.matching.lines] for side in (source, target))

    log.info("matching")
    with timed("matching"):
        matcher = Matcher(
            Side.of(x, spellings, params.matching), Side.of(z, spellings, params.matching), params.matching
        )
        count("shared_strings", shared := len(matcher.identical()[0]) - 1)
        if shared < _FEW_STRINGS:
            log.warning(
                "The texts share only %d strings, which may be too few to start the matching.", shared
            )
        pairs = matcher.learn()
        lexicon = _lexicon(matcher, pairs, spellings, params.lexicon)
    model.add_lexicon("matching", best_forms(lexicon, x, vocabulary), text.pipeline)
    if job.until == "lexicon":
        model.finish(text.pipeline)
        return

    source_lm = model.step("source_lm", estimator.kneser_ney, source.train)
    target_lm = model.step("target_lm", estimator.kneser_ney, target.train)
    log.info("induction")
    with timed("induction"):
        reverse = _lexicon(matcher.reversed(), (pairs[1], pairs[0]), spellings, params.lexicon)
        there = choices_of(lexicon, x, z, vocabulary, params.choice)
        back = choices_of(reverse, z, x, vocabulary, params.choice)
        spellings = vocabulary.spellings()
        both = Translators(
            first_translator(there, x, z, target_lm, spellings, params.table),
            first_translator(back, z, x, source_lm, spellings, params.table),
        )
    model.add_translator("induced", both.forward)

    ratio = float(text.target.lengths.mean() / text.source.lengths.mean())
    source, target = replace(source, train=x), replace(target, train=z)
    refiner = Refiner(source, target, (there, back), spellings, ratio, params, job.threads)
    for number in range(1, params.refinement.rounds + 1):
        log.info("refinement_%d", number)
        with timed(f"refinement_{number}"):
            both = refiner.refine(both)
        model.add_translator(f"back-translation-{number}", both.forward)
    model.finish(text.pipeline)


def _lexicon(matcher: Matcher, pairs: Pairs, spellings: Sequence[str], settings: LexiconSettings) -> Lexicon:
    target_words = Units.of(matcher.target.text, spellings).numbers
    return with_cognates(word_lexicon(matcher, pairs, spellings, settings), target_words, settings)


if __name__ == "__main__":
    run(train=train)
