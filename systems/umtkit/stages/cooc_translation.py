"""The stages of `cooc` and `xlmr` that turn the lexicon into a translator, in the order in which they run."""

from dataclasses import replace

from umtkit.contract.checkpoints import checkpointed
from umtkit.contract.recipe import current_job
from umtkit.cooccurrence.anchors import Anchors
from umtkit.cooccurrence.length import expected_ratio
from umtkit.cooccurrence.preordering import learn_word_order, reordered
from umtkit.cooccurrence.refinement import Refiner, RefinerSettings
from umtkit.cooccurrence.table import TableSettings, first_translator
from umtkit.cooccurrence.word_classes import word_classes
from umtkit.smt.class_model import ClassModel
from umtkit.smt.decoder import Translators
from umtkit.smt.unknown_words import KnownWords
from umtkit.stages.cooc_lexicon import Counts, InducedLexicon, casings, first_lines, transliterator_for
from umtkit.stages.language_models import LanguageModels
from umtkit.stages.monolingual import MonolingualCorpus
from umtkit.stats import timed
from umtkit.text.preprocess import Monolingual
from umtkit.text.rewriting import RewritingSettings


def handle_rare_words(lexicon: InducedLexicon, target: MonolingualCorpus, z: Counts) -> None:
    """Store what replaces an unknown word, and the model of word classes that reranks translations."""
    job, text = current_job(), first_lines(target)
    spellings = job.vocabulary.spellings()
    target_words = text.by_frequency().tolist()
    with timed("rare_words"):
        known = KnownWords(
            [spellings[word] for word in lexicon.forward], [spellings[word] for word in target_words]
        )
        job.model.add_known_words(known, transliterator_for(lexicon.cognates, z))
        job.model.add_classes(ClassModel.learn(text, word_classes(z.words), target.dev))


def preorder(
    source: MonolingualCorpus, target: MonolingualCorpus, lexicon: InducedLexicon
) -> MonolingualCorpus:
    """Put the source text into the target's word order. The model will do the same to its input."""
    job = current_job()
    if not RewritingSettings.from_params(job.params, "rewriting").word_order:
        return source
    with timed("rewriting"):
        spellings = job.vocabulary.spellings()
        order = learn_word_order(lexicon.forward, first_lines(source), first_lines(target), spellings)
        job.pipeline = replace(job.pipeline, rewriter=replace(job.pipeline.rewriter, order=order))
        return source.changed(lambda text: reordered(text, order, spellings))


@checkpointed
def induce_phrase_tables(
    lexicon: InducedLexicon, source: MonolingualCorpus, target: MonolingualCorpus, lms: LanguageModels
) -> Translators:
    """Build a word-for-word model for each direction, which can also add and drop function words."""
    job, refiner = current_job(), refiner_for(lexicon, source, target)
    settings, spellings = TableSettings.from_params(job.params, "table"), job.vocabulary.spellings()
    directions = (
        (lexicon.forward, refiner.source, refiner.target, lms.target, refiner.ratio),
        (lexicon.backward, refiner.target, refiner.source, lms.source, 1 / refiner.ratio),
    )
    with timed("induction"):
        forward, backward = (
            refiner.with_length(
                first_translator(choices, own.train, other.train, lm, spellings, settings, ratio),
                own,
                ratio,
                job.threads,
            )
            for choices, own, other, lm, ratio in directions
        )
        return Translators(forward, backward)


def iterative_back_translation(
    models: Translators, lexicon: InducedLexicon, source: MonolingualCorpus, target: MonolingualCorpus
) -> Translators:
    """Train new models on back-translated and mined text. Each round is a stage `back-translation-N`."""
    job, refiner = current_job(), refiner_for(lexicon, source, target)
    for number in range(1, refiner.settings.refinement.rounds + 1):
        new = job.stage(f"back-translation-{number}", _refinement_round(number, refiner, models))
        # A checkpoint has its own copy of the language models, for which the decoder would build new indexes.
        models = Translators(
            replace(new.forward, lm=models.forward.lm), replace(new.backward, lm=models.backward.lm)
        )
    return job.skip_stage(models)


@checkpointed
def _refinement_round(number: int, refiner: Refiner, models: Translators) -> Translators:
    with timed(f"refinement_{number}"):
        return refiner.refine(models, number, current_job().threads)


def refiner_for(lexicon: InducedLexicon, source: MonolingualCorpus, target: MonolingualCorpus) -> Refiner:
    job = current_job()
    spellings, texts = job.vocabulary.spellings(), (first_lines(source), first_lines(target))
    return Refiner(
        Monolingual(texts[0], source.dev),
        Monolingual(texts[1], target.dev),
        Anchors(lexicon.forward.matrix(len(spellings)), lexicon.backward.matrix(len(spellings)), spellings),
        casings(),
        expected_ratio(*texts),
        RefinerSettings.from_sections(job.params),
    )
