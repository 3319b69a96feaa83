"""The stages of supervised phrase-based MT, in the order in which they run."""

from umtkit.contract.checkpoints import checkpointed
from umtkit.contract.recipe import TrainingJob, current_job
from umtkit.ragged import Ragged
from umtkit.smt.decoder import SearchSettings, Translator
from umtkit.smt.mert import MertSettings, mert
from umtkit.smt.phrase_table import PhraseTable
from umtkit.smt.training import PhraseSettings, align_words, extract_phrases
from umtkit.stages.language_models import choose_estimator
from umtkit.stats import timed
from umtkit.text.preprocess import Bitext, TextSettings, tokenize


def preprocess(job: TrainingJob) -> tuple[Bitext, Bitext, Ragged]:
    """Return the cleaned training pairs, the dev set, and the text for the language model.

    If tuning is off, the dev set is not read, and is empty.
    """
    choose_estimator(job).check()
    settings = TextSettings.from_params(job.params, "text")
    text = tokenize(job.src_lang, job.lines("src"), job.trg_lang, job.lines("trg"), settings)
    job.pipeline = text.pipeline
    bitext = Bitext(text.source, text.target).cleaned(settings)
    monolingual = text.encode_target(job.lines("mono_trg"))
    if not job.integer("mert_iterations"):
        return bitext, text.encode_pairs([], []), monolingual
    return bitext, text.encode_pairs(job.lines("dev_src"), job.lines("dev_trg")), monolingual


@checkpointed
def word_alignment(bitext: Bitext) -> Ragged:
    """Align both directions with fast_align's model, and join them by grow-diag-final-and."""
    with timed("phrase_table"):
        return align_words(bitext, threads=current_job().threads)


@checkpointed
def phrase_extraction(bitext: Bitext, links: Ragged) -> PhraseTable:
    job = current_job()
    with timed("phrase_table"):
        return extract_phrases(bitext, links, PhraseSettings.from_params(job.params, "phrase"), job.threads)


def mert_tuning(model: Translator, dev: Bitext) -> Translator:
    """Tune the weights by minimum error rate training. With `mert_iterations=0`, the stage is skipped."""
    job = current_job()
    settings = MertSettings.from_params(job.params, "mert")
    if not settings.iterations:
        return job.skip_stage(model)
    search = SearchSettings.from_params(job.params, "training_search")
    with timed("tuning"):
        return mert(model, dev, settings, search, job.seed, job.threads)
