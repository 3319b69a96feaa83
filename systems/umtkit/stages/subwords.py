"""The text stages of the neural systems. They do not need torch."""

from dataclasses import dataclass

from umtkit.contract.checkpoints import checkpointed
from umtkit.contract.recipe import TrainingJob, current_job
from umtkit.neural.settings import SubwordSettings
from umtkit.neural.subwords import Subwords, learn_subwords, trainable
from umtkit.ragged import Ragged
from umtkit.stats import timed
from umtkit.text.preprocess import Bitext, TextSettings, tokenize


@dataclass(frozen=True)
class SubwordCorpus:
    train: Bitext
    dev: Bitext
    subwords: Subwords


def preprocess(job: TrainingJob) -> tuple[Bitext, Bitext]:
    """Return the cleaned training pairs and the dev set."""
    settings = TextSettings.from_params(job.params, "text")
    text = tokenize(job.src_lang, job.lines("src"), job.trg_lang, job.lines("trg"), settings)
    job.pipeline = text.pipeline
    bitext = Bitext(text.source, text.target).cleaned(settings)
    return bitext, text.encode_pairs(job.lines("dev_src"), job.lines("dev_trg"))


def joint_bpe(bitext: Bitext, dev: Bitext) -> SubwordCorpus:
    """Learn subwords from both sides of `bitext`, and split both texts into them."""
    job = current_job()
    settings = SubwordSettings.from_params(job.params, "subword")
    subwords = learn_subwords([bitext.source, bitext.target], job.vocabulary, settings)
    bitext, dev = (trainable(subwords.encode_pairs(pairs, job.vocabulary)) for pairs in (bitext, dev))
    return SubwordCorpus(bitext, dev, subwords)


@checkpointed
def shared_subwords(source: Ragged, target: Ragged, settings: SubwordSettings) -> Subwords:
    """Learn subwords from two monolingual texts."""
    with timed("subwords"):
        return learn_subwords([source, target], current_job().vocabulary, settings)
