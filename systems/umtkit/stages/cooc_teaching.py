"""Mining example pairs and word translations for prompts, with the stages of `cooc`."""

import unicodedata
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import replace
from pathlib import Path

import numpy as np

from umtkit import files
from umtkit.contract.job import JobArguments
from umtkit.contract.recipe import TrainingJob, current_job, recipe
from umtkit.cooccurrence.mining import mine_rows
from umtkit.cooccurrence.refinement import RefinerSettings
from umtkit.prompting.material import Material
from umtkit.ragged import Ragged
from umtkit.smt.decoder import Translators
from umtkit.stages.cooc_defaults import COOC_DEFAULTS
from umtkit.stages.cooc_lexicon import (
    InducedLexicon,
    casings,
    count_contexts,
    induce_lexicon,
    match_stems,
    match_words,
    preprocess,
)
from umtkit.stages.cooc_translation import induce_phrase_tables, preorder, refiner_for
from umtkit.stages.language_models import language_models
from umtkit.stats import timed
from umtkit.text.pipeline import LanguageProcessor
from umtkit.text.preprocess import Bitext, TextSettings
from umtkit.text.rewriting import replace_words
from umtkit.text.words import kind_of, lowered

_SEED = 1
_MIN_PROBABILITY = 0.9
_FUNCTION_WORDS = 50  # So many of the most frequent words get no translation.


def mine_material(arguments: JobArguments, folder: Path) -> Material:
    """Run `cooc` up to its last mining. `folder` gets the checkpoints, from which a killed job resumes."""
    mined = []

    @recipe
    def train(job: TrainingJob) -> None:
        source, target = preprocess(job)
        x, z = count_contexts(source), count_contexts(target)
        stems = match_stems(x, z)
        lexicon = induce_lexicon(x, z, stems, match_words(x, z, stems))
        del x, z  # They are large, and no later stage needs them.
        source = preorder(source, target, lexicon)
        models = induce_phrase_tables(lexicon, source, target, language_models(source, target))
        with timed("refinement_1"):
            models = refiner_for(lexicon, source, target).refine(models, 1, job.threads)
        with timed("mining"):
            (pairs, searched), words = example_pairs(models), word_translations(lexicon, models)
            mined.append(Material(pairs, words, searched, job.pipeline.source.tokenizer.segments))

    files.write_json(folder / "params.json", COOC_DEFAULTS)
    paths = {name: path for name, path in arguments.paths.items() if name != "cache"}
    train(replace(arguments, model=folder, seed=_SEED, paths={**paths, "params": folder / "params.json"}))
    return mined[0]


def example_pairs(models: Translators) -> tuple[list[tuple[str, str]], int]:
    """The raw lines that seem to translate each other, and how many lines the smaller side had."""
    job = current_job()
    settings, vocabulary = RefinerSettings.from_sections(job.params), job.vocabulary
    # The training text has lost the order and the form of its lines, so they are read again.
    sources, targets = (_first_distinct(job.lines(side), settings.mining.lines) for side in ("src", "trg"))
    _, target = LanguageProcessor.learn(job.trg_lang, targets, settings.text.lowercase, vocabulary)
    target = replace_words(target, vocabulary, lambda word: [job.pipeline.rewriter.target_form(word)])
    sources, source = _of_usable_length(sources, job.pipeline.encode(sources), settings.text)
    targets, target = _of_usable_length(targets, target, settings.text)
    forward, backward = (
        Bitext(text, model.translate(text, settings.training_search, job.threads))
        for model, text in ((models.forward, source), (models.backward, target))
    )
    rows, columns = mine_rows(forward, backward, vocabulary.spellings(), settings.mining, casings())
    pairs = ((sources[row], targets[column]) for row, column in zip(rows, columns, strict=True))
    return [pair for pair in pairs if is_good_example(*pair)], min(len(sources), len(targets))


def is_good_example(source: str, target: str) -> bool:
    """False for a pair that would teach a model to copy its line, or to change a number."""

    def letters(line: str) -> str:
        return "".join(filter(str.isalpha, line)).casefold()

    def digits(line: str) -> Counter[int]:
        return Counter(map(unicodedata.decimal, filter(str.isdecimal, line)))

    return letters(source) != letters(target) and digits(source) == digits(target)


def word_translations(lexicon: InducedLexicon, models: Translators) -> dict[str, str]:
    """The translations on which the lexicon and the phrase table agree, from the rarest source word."""
    job, (source_casing, target_casing) = current_job(), casings()
    text = job.pipeline.source.encode(job.lines("src"), job.vocabulary)
    spellings, of_table = job.vocabulary.spellings(), models.forward.best_words()

    def confident(word: int, options: Mapping[int, float]) -> str | None:
        if word not in of_table:
            return None
        best = spellings[of_table[word][0]]
        probabilities = defaultdict[str, float](float)
        for option, probability in options.items():
            probabilities[lowered(spellings[option], target_casing)] += probability
        return best if probabilities[lowered(best, target_casing)] >= _MIN_PROBABILITY else None

    of_stems = {spellings[word]: confident(word, options) for word, options in lexicon.forward.items()}
    words = [spellings[word] for word in text.by_frequency().tolist() if kind_of(spellings[word]) == "word"]
    translations = dict[str, str | None]()
    for rank, word in enumerate(words):
        translation = of_stems.get(job.pipeline.rewriter.parts(word)[0]) if rank >= _FUNCTION_WORDS else None
        translations.setdefault(lowered(word, source_casing), translation)
    return {
        word: translation
        for word, translation in reversed(translations.items())
        if translation and kind_of(translation) == "word" and lowered(translation, target_casing) != word
    }


def _first_distinct(lines: Iterable[str], count: int) -> list[str]:
    distinct = dict[str, None]()
    for line in lines:
        distinct[line] = None
        if len(distinct) == count:
            break
    return list(distinct)


def _of_usable_length(lines: list[str], text: Ragged, settings: TextSettings) -> tuple[list[str], Ragged]:
    rows = np.flatnonzero((text.lengths >= settings.min_tokens) & (text.lengths <= settings.max_tokens))
    return [lines[row] for row in rows], text[rows]
