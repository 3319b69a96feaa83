"""The stages of `cooc` and `xlmr` as far as the lexicon, in the order in which they run."""

import logging
from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np

from umtkit.contract.checkpoints import checkpointed
from umtkit.contract.recipe import TrainingJob, current_job
from umtkit.cooccurrence.candidates import Candidates, Evidence, candidates_of
from umtkit.cooccurrence.choices import Choices, choices_of
from umtkit.cooccurrence.lexicon import Chooser, ChooserSettings, inverted
from umtkit.cooccurrence.loanwords import loanwords
from umtkit.cooccurrence.mapping import Mapper, MappingSettings, Words
from umtkit.cooccurrence.matching import Matcher, MatchingSettings, StemContexts
from umtkit.cooccurrence.products import Pairs, with_seeds
from umtkit.cooccurrence.scoring import ScoringWeights
from umtkit.cooccurrence.spaces import Space
from umtkit.cooccurrence.stem_matches import StemsOfWords
from umtkit.cooccurrence.vectors import VectorSettings
from umtkit.ragged import Floats, Ids, Ragged
from umtkit.smt.decoder import Translator
from umtkit.smt.transliteration import (
    MIN_COGNATES,
    cognates_among,
    train_transliterator,
    transliterate,
)
from umtkit.stages.monolingual import MonolingualCorpus, read_corpora
from umtkit.stats import count, timed
from umtkit.text.casing import Casings
from umtkit.text.rewriting import Rewriter, RewritingSettings, replace_words

log = logging.getLogger(__name__)

_FEW_SHARED_STRINGS = 30
_SPELLINGS = 5  # transliterations of each word


@dataclass(frozen=True, eq=False)
class Counts:
    """What has been counted in one text."""

    stems: StemContexts
    words: Words


@dataclass(frozen=True)
class Matches:
    """Source stem or word `source[i]` translates as target stem or word `target[i]`."""

    source: Ids
    target: Ids

    @property
    def pairs(self) -> Pairs:
        return self.source, self.target


@dataclass(frozen=True)
class InducedLexicon:
    """The probability of each cased word's translations, in both directions."""

    forward: Choices
    backward: Choices
    cognates: list[tuple[str, str]]  # the pairs from which transliteration is learned, or none

    def lexicon(self, device: str = "cpu") -> dict[int, int]:
        best = self.forward.translations.values[self.forward.likeliest]
        return dict(zip(self.forward, best.tolist(), strict=True))

    def lexicon_scores(self, lexicon: Mapping[int, int]) -> Floats:
        return np.array(
            [self.forward[word][translation] for word, translation in lexicon.items()], np.float32
        )


def preprocess(job: TrainingJob) -> tuple[MonolingualCorpus, MonolingualCorpus]:
    """Read both texts. The source gets the target's digits and quotation marks, and may lose its suffixes."""
    source, target = read_corpora(job, held_out=job.integer("refinement_held_out"))
    settings, vocabulary = RewritingSettings.from_params(job.params, "rewriting"), job.vocabulary
    with timed("rewriting"):
        rewriter = Rewriter.learn(first_lines(source), first_lines(target), vocabulary.spellings(), settings)
        job.pipeline = replace(job.pipeline, rewriter=rewriter)
        count("suffixes", len(rewriter.suffixes))
        return (
            source.changed(lambda text: replace_words(text, vocabulary, rewriter.parts)),
            target.changed(
                lambda text: replace_words(text, vocabulary, lambda word: [rewriter.target_form(word)])
            ),
        )


def count_contexts(corpus: MonolingualCorpus) -> Counts:
    """Count what occurs around each stem and each word, and reduce the words' counts to dense vectors."""
    job, text, casing = current_job(), first_lines(corpus), casings()[corpus.side == "target"]
    spellings, settings = job.vocabulary.spellings(), VectorSettings.from_params(job.params, "vector")
    with timed("counting"):
        return Counts(
            StemContexts.of(text, spellings, _matching(), casing),
            Words.of(text, spellings, casing, settings, job.seed),
        )


@checkpointed
def match_stems(x: Counts, z: Counts) -> Matches:
    """Grow a dictionary of stems by self-learning, from the strings and loanwords that both texts share."""
    with timed("matching"):
        matcher = Matcher(x.stems, z.stems, _matching())
        shared = len(matcher.identical()[0]) - 1  # One of the pairs is the line boundary.
        count("shared_strings", shared)
        if shared < _FEW_SHARED_STRINGS:
            log.warning(
                "The texts share only %d strings, which may be too few to start the matching.", shared
            )
        return Matches(*matcher.learn(_stems_of_words(x, z).stem_pairs(_loanwords(x, z))))


@checkpointed
def match_words(x: Counts, z: Counts, stems: Matches, guide: Space | None = None) -> Matches:
    """Map both languages' vectors into one space by self-learning, from the matched stems."""
    job = current_job()
    with timed("mapping"):
        seeds = with_seeds(x.words.units.shared_with(z.words.units), _loanwords(x, z))
        first = with_seeds(_stems_of_words(x, z).word_pairs(stems.pairs), seeds)
        settings = MappingSettings.from_params(job.params, "mapping")
        return Matches(*Mapper(x.words, z.words, guide).learn(first, seeds, settings, job.seed))


@checkpointed
def induce_lexicon(
    x: Counts, z: Counts, stems: Matches, words: Matches, guide: Space | None = None
) -> InducedLexicon:
    """Give each word probable translations, by its contexts, its spelling and its frequency."""
    vocabulary, texts = current_job().vocabulary, (x.stems.text, z.stems.text)
    with timed("lexicon"):
        chooser, weights = chooser_for(x, z), ScoringWeights.bundled(guided=guide is not None)
        cognates = find_cognates(x, z, words)
        forward = chooser.lexicon(
            find_candidates(x, z, stems, words, cognates, guide), weights.first, weights.rescoring
        )
        backward = inverted(forward, x.words.units, z.words.units, chooser.settings.lexicon.candidates)
        return InducedLexicon(
            choices_of(forward, *texts, vocabulary, casings()),
            choices_of(backward, *texts[::-1], vocabulary, casings()[::-1]),
            cognates,
        )


def chooser_for(x: Counts, z: Counts) -> Chooser:
    return Chooser(Mapper(x.words, z.words), ChooserSettings.from_sections(current_job().params))


def find_cognates(x: Counts, z: Counts, words: Matches) -> list[tuple[str, str]]:
    source, target = x.words.units.spellings, z.words.units.spellings
    cognates = cognates_among((source[f], target[e]) for f, e in zip(*words.pairs, strict=True))
    count("cognates", len(cognates))
    return cognates if current_job().params.get("lexicon_cognates") and len(cognates) >= MIN_COGNATES else []


def transliterator_for(cognates: list[tuple[str, str]], z: Counts) -> Translator | None:
    return train_transliterator(cognates, z.words.units.spellings) if cognates else None


def find_candidates(
    x: Counts, z: Counts, stems: Matches, words: Matches, cognates: list[tuple[str, str]], guide: Space | None
) -> Candidates:
    respelled = transliterate(transliterator_for(cognates, z), x.words.units.spellings, _SPELLINGS)
    # Scoring the stems needs much memory, so it comes before the large spaces.
    of_stems = _stems_of_words(x, z).word_scores(Matcher(x.stems, z.stems, _matching()), stems.pairs)
    meaning, form = Mapper(x.words, z.words).spaces(words.pairs)
    return candidates_of(Evidence(x.words, z.words, meaning, form, of_stems, respelled, guide))


def first_lines(corpus: MonolingualCorpus) -> Ragged:
    """The part of a corpus that is used for everything except the language model."""
    return corpus.train[: current_job().integer("matching_lines")]


def casings() -> Casings:
    pipeline = current_job().pipeline
    return pipeline.source.casing, pipeline.target_casing


def _loanwords(x: Counts, z: Counts) -> Pairs:
    f, e = loanwords(x.words.units, z.words.units)
    return (f, e) if current_job().params.get("matching_loanwords") else (f[:0], e[:0])


def _stems_of_words(x: Counts, z: Counts) -> StemsOfWords:
    return StemsOfWords.of(Matcher(x.stems, z.stems, _matching()), x.words.units, z.words.units)


def _matching() -> MatchingSettings:
    return MatchingSettings.from_params(current_job().params, "matching")
