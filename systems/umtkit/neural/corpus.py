"""A supervised job's text, as subwords."""

from dataclasses import dataclass

from umtkit.contract.job import Job
from umtkit.neural.settings import SubwordSettings
from umtkit.neural.subwords import Subwords, learn_subwords, trainable
from umtkit.text.pipeline import TextPipeline
from umtkit.text.preprocess import Bitext, TextSettings, tokenize


@dataclass(frozen=True)
class Corpus:
    train: Bitext
    dev: Bitext
    subwords: Subwords
    pipeline: TextPipeline


def read_corpus(job: Job) -> Corpus:
    """The same on every call, so a resumed training need not have stored it."""
    settings = TextSettings.from_params(job.params, "text")
    text = tokenize(job.src_lang, job.lines("src"), job.trg_lang, job.lines("trg"), settings)
    train, words = Bitext(text.source, text.target).cleaned(settings), text.pipeline.vocabulary
    dev = Bitext(text.pipeline.encode(job.lines("dev_src")), text.encode_target(job.lines("dev_trg")))
    subwords = learn_subwords(
        [train.source, train.target], words, SubwordSettings.from_params(job.params, "subword")
    )
    train, dev = (trainable(subwords.encode_pairs(bitext, words)) for bitext in (train, dev))
    return Corpus(train, dev, subwords, text.pipeline)
