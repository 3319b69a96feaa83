"""Signs, in a prepared cell's text, that the suite names the wrong files."""

from collections.abc import Iterator
from itertools import product

from umtbench.dictionary import words
from umtbench.prepare.model import PreparedCell
from umtbench.prepare.partition import comparable
from umtbench.store import Text, TextStore
from umtbench.suite.model import Cell

# Real corpora repeat some sentences, so two parts of one share a few percent.
_SUSPECT_SHARE = 0.1
_SAMPLE_LINES = 20_000


def warnings(cell: Cell, data: PreparedCell, store: TextStore) -> Iterator[str]:
    def shared(part: Text, other: Text) -> int:
        known = set(map(comparable, store.read(other))) - {""}
        count = sum(comparable(line) in known for line in store.read(part))
        return count if count > _SUSPECT_SHARE * part.lines else 0

    lines = data.training["src"].lines
    if cell.condition in ("disjoint", "different-domain") and (data.translated or 0) > _SUSPECT_SHARE * lines:
        yield (
            f"{data.translated:,} of {lines:,} source lines have their translation on the target side, "
            f"so this is not truly the {cell.condition} condition; check which files the corpora name"
        )
    for test in (*data.tests["test"], *data.tests["dev"]):
        if test.source in test.references:
            yield f"test '{test.name}' has the same text in {' and '.join(cell.pair)}; check its files"
    for dev, test in product(data.tests["dev"], data.tests["test"]):
        if count := shared(dev.source, test.source):
            yield (
                f"{count:,} lines of the dev set '{dev.name}' are in the test '{test.name}', "
                "so choosing settings on it inflates the test's score"
            )
    dictionaries = data.dictionaries
    if len(dictionaries) == 2 and (count := shared(dictionaries["dev"].words, dictionaries["test"].words)):
        yield f"{count:,} words are in both the dev and the test dictionary, so choosing on one inflates BLI"
    for split, dictionary in dictionaries.items():
        asked = {word.lower() for word in store.read(dictionary.words)}
        in_source, in_target = (
            len(asked.intersection(word for line in store.read(side)[:_SAMPLE_LINES] for word in words(line)))
            for side in (data.training["src"], data.training["trg"])
        )
        if in_target > 2 * in_source:
            yield (
                f"the {split} dictionary looks reversed: {in_target:,} of its source words are in the "
                f"'{cell.pair[1]}' text and {in_source:,} in the '{cell.pair[0]}'; put '{cell.pair[0]}' first"
            )
