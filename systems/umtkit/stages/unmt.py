"""The stages of `unmt`, in the order in which they run."""

import logging
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from umtkit import files, stats
from umtkit.contract.checkpoints import checkpointed
from umtkit.contract.model import NeuralModel
from umtkit.contract.recipe import TrainingJob, current_job
from umtkit.errors import ToolkitError
from umtkit.fingerprint import fingerprint
from umtkit.neural.checkpoints import read_tensors, write_tensors
from umtkit.neural.settings import StopSettings, SupervisedSettings
from umtkit.neural.subwords import Subwords
from umtkit.neural.supervised import Supervised
from umtkit.neural.unsupervised.checkpoints import Checkpoint, best_checkpoint
from umtkit.neural.unsupervised.masking import MaskedLanguageModel, for_translator, streams
from umtkit.neural.unsupervised.settings import MaskingSettings, UnsupervisedSettings
from umtkit.neural.unsupervised.texts import Splitter, Text
from umtkit.neural.unsupervised.training import Start, Unsupervised
from umtkit.neural.unsupervised.word_by_word import WordByWord
from umtkit.neural.workers import Workers
from umtkit.ragged import Floats, Ragged
from umtkit.similarity import unit_length
from umtkit.stages import cooc_lexicon
from umtkit.stages.cooc_defaults import COOC_DEFAULTS
from umtkit.stages.monolingual import MonolingualCorpus
from umtkit.stages.subwords import shared_subwords
from umtkit.unsupervised.phrase2vec import EmbeddingSettings, train_embeddings

log = logging.getLogger(__name__)

_EMBEDDING_LINES = 400_000  # of each language


@dataclass(frozen=True)
class Corpus:
    texts: tuple[Text, Text]
    subwords: Subwords

    def splitter(self) -> Splitter:
        """For the vocabulary as it is now. Inducing a lexicon adds words to it."""
        return Splitter.of(self.subwords, current_job().vocabulary)


@dataclass(frozen=True)
class _Table:
    vectors: Floats


def preprocess(job: TrainingJob) -> tuple[MonolingualCorpus, MonolingualCorpus]:
    """As in `cooc`. The parameters of its stages that the manifest lacks have `cooc`'s defaults."""
    # No language model is estimated, so lmplz is not needed however large the text is.
    changes = {"refinement_held_out": job.integer("text_held_out"), "lm_estimator": "builtin"}
    job.params = {**COOC_DEFAULTS, **changes, **job.params}
    return cooc_lexicon.preprocess(job)


def joint_bpe(source: MonolingualCorpus, target: MonolingualCorpus) -> Corpus:
    """Learn subwords from both texts, and drop the sentences that have too many."""
    job = current_job()
    subwords = shared_subwords(source.train, target.train, _settings().subword)
    split, longest = Splitter.of(subwords, job.vocabulary), job.integer("subword_max_length")

    def text(corpus: MonolingualCorpus) -> Text:
        train, held_out = split(corpus.train), split(corpus.dev)
        kept, kept_out = train.lengths <= longest, held_out.lengths <= longest
        if not (kept.any() and kept_out.any()):
            raise ToolkitError(
                f"too few lines of the {corpus.side} text have at most {longest} subwords; "
                "put one sentence on each line, or raise subword_max_length"
            )
        stats.count(f"{corpus.side}_lines_too_long", int((~kept).sum()))
        return Text(corpus.train[kept], train[kept], held_out[kept_out])

    return Corpus((text(source), text(target)), subwords)


def lexicon_start(source: MonolingualCorpus, target: MonolingualCorpus, corpus: Corpus) -> Start:
    """Induce `cooc`'s lexicon, and embeddings in which a word lies near its translations."""
    job = current_job()
    x, z = cooc_lexicon.count_contexts(source), cooc_lexicon.count_contexts(target)
    stems = cooc_lexicon.match_stems(x, z)
    lexicon = cooc_lexicon.induce_lexicon(x, z, stems, cooc_lexicon.match_words(x, z, stems))
    forward, backward = (
        WordByWord.of(way, len(job.vocabulary)) for way in (lexicon.forward, lexicon.backward)
    )
    weights = job.model.checkpoints / "embeddings.npz"
    tables = (
        {"table": _embeddings(corpus, forward, backward).vectors} if job.params["embedding_epochs"] else {}
    )
    files.write_named_arrays(weights, tables)
    return Start(weights, (forward, backward))


@checkpointed
def _embeddings(corpus: Corpus, forward: WordByWord, backward: WordByWord) -> _Table:
    """Skip-gram on both texts, in which the lexicon has replaced half of the words."""
    job, symbols, width = current_job(), len(corpus.subwords), _settings().network.width
    random, split = np.random.default_rng(job.seed), corpus.splitter()

    def mixed(text: Ragged, lexicon: WordByWord) -> Ragged:
        is_replaced = random.random(len(text.values)) < 0.5
        return Ragged(
            np.where(is_replaced, lexicon.translate(text, random).values, text.values), text.offsets
        )

    texts = [text.words[:_EMBEDDING_LINES] for text in corpus.texts]
    copies = job.integer("embedding_epochs")
    text = Ragged.joined(
        split(mixed(*pair)) for _ in range(copies) for pair in zip(texts, (forward, backward), strict=True)
    )
    settings = EmbeddingSettings(
        unigrams=symbols,
        bigrams=0,
        trigrams=0,
        min_count=1,
        dimensions=width,
        window=5,
        negatives=7,
        epochs=1,
        rate=0.05,
        subsample=1e-3,
    )
    with stats.timed("embeddings"):
        learned = train_embeddings(text[random.permutation(len(text))], settings, job.seed)
    vectors = random.standard_normal((symbols, width), np.float32)
    vectors[learned.phrases.values] = learned.vectors - learned.vectors.mean(axis=0)
    return _Table(unit_length(vectors))


def masked_start(corpus: Corpus) -> Start:
    """Pretrain an encoder as a masked language model, until its loss on held-out text stops falling."""
    job, settings = current_job(), _settings()
    masking = MaskingSettings.from_params(job.params, "masking")
    pretraining = SupervisedSettings(
        subword=settings.subword,
        network=settings.network,
        update=settings.update.model_copy(update={"batch_tokens": masking.batch_tokens, "smoothing": 0}),
        stop=StopSettings(patience=masking.patience, updates=masking.updates, checkpoints=1),
    )
    train = streams([text.subwords for text in corpus.texts], masking.stream)
    held_out = streams([text.held_out for text in corpus.texts], masking.stream)
    folder, figures = job.model.checkpoints / f"masking-{fingerprint(train)}", stats.JobStats()
    training = Supervised(
        train, held_out, len(corpus.subwords), pretraining, job.seed, folder, MaskedLanguageModel
    )
    with stats.timed("masking"), stats.collecting(figures):
        [best] = training.run(_workers())
    for name in ("updates", "epochs", "best_epoch", "dev_loss"):
        stats.count(f"masking_{name}", figures.figures[name])
    write_tensors(folder / "translator.npz", for_translator(read_tensors(best)))
    return Start(folder / "translator.npz")


def denoising_and_back_translation(corpus: Corpus, start: Start) -> dict[Checkpoint, NeuralModel]:
    """Train one network for both directions. Each checkpoint is a stage `iteration-N`."""
    job, settings = current_job(), _settings()
    folder = job.model.checkpoints / f"neural-{fingerprint(corpus, start.lexicons)}"
    symbols = len(corpus.subwords)
    training = Unsupervised(corpus.texts, corpus.splitter(), symbols, start, settings, job.seed, folder)
    models = {}
    for checkpoint, weights in training.run(_workers()).items():
        model = NeuralModel([weights], settings.network.model_dump(), corpus.subwords)
        models[checkpoint] = job.stage(f"iteration-{checkpoint.iterations}", model)
        for name in ("seconds", "round_trip_bleu", "copy_rate"):
            stats.count(f"iteration_{checkpoint.iterations}_{name}", getattr(checkpoint, name))
    return models


def choose_by_round_trip(models: Mapping[Checkpoint, NeuralModel]) -> NeuralModel:
    best = best_checkpoint(list(models))
    stats.count("chosen_iteration", best.iterations)
    if best.copies:
        log.warning(
            "The network copies its input at every checkpoint (copy rate %.2f), so it does not translate.",
            best.copy_rate,
        )
    return models[best]


def _settings() -> UnsupervisedSettings:
    return UnsupervisedSettings.from_sections(current_job().params)


def _workers() -> Workers:
    job = current_job()
    return Workers.on(job.device, job.threads, job.scratch)
