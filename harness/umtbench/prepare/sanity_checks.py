"""Warnings for a prepared cell whose text suggests that the suite names the wrong files."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from functools import lru_cache, partial
from itertools import islice, product

from umtbench.common.store import Text, TextStore
from umtbench.language.writing_systems import script_shares, usual_script
from umtbench.prepare.line_forms import loose_forms, strict_form
from umtbench.prepare.model import PreparedCell, TestSet
from umtbench.prepare.vocabulary import stored_word_counts, word_counts
from umtbench.suite.model import Cell

# Real corpora repeat some sentences, so two parts of a corpus may share a few percent of their lines.
_SUSPECT_SHARE = 0.1
_SAMPLE_LINES = 20_000
# Technical text in any script is full of Latin names.
_MIN_SCRIPT_SHARE = 0.25
_SCRIPT_LINES = 1000
_MIN_DOCUMENTS = 10
_TRAINING = "the training text"


def warnings(cell: Cell, data: PreparedCell, store: TextStore) -> Iterator[str]:
    def overlap(part: Text, other: Text, forms: Callable[[Iterable[str]], Iterator[str]]) -> int:
        """The number of lines of `part` that are in `other`, or 0 if they are too few to matter."""
        known = set(forms(store.read(other))) - {""}
        count = sum(form in known for form in forms(store.read(part)))
        return count if count > _SUSPECT_SHARE * part.lines else 0

    yield from _wrong_scripts(cell, data, store)
    lines = data.training["src"].lines
    if cell.condition in ("disjoint", "different-domain") and (data.translated or 0) > _SUSPECT_SHARE * lines:
        yield (
            f"{data.translated:,} of {lines:,} source lines have their translation on the target side, "
            f"so this is not truly the {cell.condition} condition; check which files the corpora name"
        )
    for test in data.all_tests:
        if test.source in test.references:
            yield f"test '{test.name}' has the same text in {' and '.join(cell.pair)}; check its files"
    for test in data.tests["test"]:
        yield from _few_documents(test, store)
    for dev, test in product(data.tests["dev"], data.tests["test"]):
        if count := overlap(dev.source, test.source, loose_forms):
            yield (
                f"{count:,} lines of the dev set '{dev.name}' are in the test '{test.name}', "
                "so choosing settings on it inflates the test's score"
            )
    dictionaries = data.dictionaries
    if len(dictionaries) == 2 and (
        count := overlap(dictionaries["dev"].words, dictionaries["test"].words, partial(map, strict_form))
    ):
        yield f"{count:,} words are in both the dev and the test dictionary, so choosing on one inflates BLI"
    src, trg = (_words_of(data.training[name], store) for name in ("src", "trg"))
    for test in data.all_tests:
        source, reference = (_words_of(text, store) for text in (test.source, test.references[0]))
        if len(source & trg) > 2 * len(source & src) and len(reference & src) > 2 * len(reference & trg):
            yield f"'{test.name}' has its languages the other way round from the training text"
    for split, dictionary in dictionaries.items():
        entries = {word.lower() for word in store.read(dictionary.words)}
        in_source, in_target = len(entries & src), len(entries & trg)
        if in_target > 2 * in_source:
            yield (
                f"the {split} dictionary looks reversed: {in_target:,} of its source words are in the "
                f"'{cell.pair[1]}' text and {in_source:,} in the '{cell.pair[0]}'; put '{cell.pair[0]}' first"
            )


def _few_documents(test: TestSet, store: TextStore) -> Iterator[str]:
    """Documents of unequal length count as fewer: Kish's effective sample size."""
    sizes = Counter(test.read_documents(store) or ()).values()
    if sizes and sum(sizes) ** 2 < _MIN_DOCUMENTS * sum(size**2 for size in sizes):
        yield (
            f"test '{test.name}' has {len(sizes):,} documents, and the longest has {max(sizes):,} of its "
            f"{sum(sizes):,} lines, so its intervals are wide and unreliable; use a test of more documents"
        )


@lru_cache(maxsize=32)  # Cells share their tests, and often a training text.
def _words_of(text: Text, store: TextStore) -> frozenset[str]:
    if text.lines <= _SAMPLE_LINES:
        return frozenset[str]().union(*stored_word_counts(text, store))
    return frozenset[str]().union(*word_counts(islice(store.lines(text), _SAMPLE_LINES)))


def _wrong_scripts(cell: Cell, data: PreparedCell, store: TextStore) -> Iterator[str]:
    texts = {_TRAINING: (data.training["src"], data.training["trg"])} if cell.corpus else {}
    texts |= {f"'{test.name}'": (test.source, test.references[0]) for test in data.all_tests}
    for name, sides in texts.items():
        scripts = {}
        for language, text in zip(cell.pair, sides, strict=True):
            sample = list(islice(store.lines(text), 0, None, text.lines // _SCRIPT_LINES + 1))
            if not any(map(str.isalpha, "".join(sample))):
                yield f"the '{language}' side of {name} has no letters; check its file or column"
            shares = script_shares(sample)
            usual, actual = usual_script(language), max(shares, key=lambda script: shares[script])
            scripts[language] = usual or actual
            if usual in shares and shares[usual] < _MIN_SCRIPT_SHARE < shares[actual]:
                yield (
                    f"the '{language}' side of {name} is {shares[actual]:.0%} in the script {actual}, "
                    f"not {usual}; check whether its files are swapped, or else write the language as "
                    f"{language.split('-')[0]}-{actual}"
                )
        for language, script in scripts.items():
            if name == _TRAINING and not usual_script(language) and len(set(scripts.values())) == 2:
                yield (
                    f"'{language}' is not a known language code, so this cell does not count as having two "
                    f"scripts; its text is in {script}, so write the language as {language}-{script}"
                )
