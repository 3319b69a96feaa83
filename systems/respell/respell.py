"""Replace each word by the target word that is spelled most like it, or else by the most frequent one.

The model is the target text's word list. The source training text only shows whether to segment the input.
"""

import json
import sys
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import asdict, dataclass
from pathlib import Path

import regex
from anyascii import anyascii
from rapidfuzz.distance import Levenshtein
from rapidfuzz.process import cdist

from umtkit.text.casing import Casing
from umtkit.text.segmenter import needs_segmenting, with_spaces, without_spaces

# \w includes the combining marks and joiners of Indic scripts.
_WORD = regex.compile(r"\w+(?:['’]\w+)*")
_LETTER = regex.compile(r"\p{L}")
_WORD_LIST = "words.txt"
_WRITING = "writing.json"
_SIMILARITIES_AT_ONCE = 10_000_000


@dataclass(frozen=True)
class Writing:
    """How the two languages are written. A model that does not store this has the defaults."""

    unspaced_source: bool = False
    unspaced_target: bool = False
    target_language: str = ""


def words_of(line: str) -> list[str]:
    """Return the words of a line. A number is not a word."""
    return [word for word in _WORD.findall(line) if _LETTER.search(word)]


def word_list(lines: Iterable[str], casing: Casing) -> list[str]:
    """Return each word in its most frequent casing, with the most frequent word first."""
    forms = Counter(form for line in lines for form in words_of(line))
    counts: Counter[str] = Counter()
    usual: dict[str, str] = {}
    for form, count in forms.most_common():
        counts[usual.setdefault(casing.lower(form), form)] += count
    return [word for word, _ in counts.most_common()]


def closest_words(
    words: Iterable[str], targets: Sequence[str], min_similarity: float, threads: int
) -> dict[str, str]:
    """Return each word's replacement. Of two equally close targets, the more frequent one is chosen."""
    distinct, spellings = sorted(set(words)), [_spelling(target) for target in targets]
    step = max(1, _SIMILARITIES_AT_ONCE // len(targets))
    closest: dict[str, str] = {}
    for start in range(0, len(distinct), step):
        block = distinct[start : start + step]
        similarities = cdist(
            [_spelling(word) for word in block],
            spellings,
            scorer=Levenshtein.normalized_similarity,
            workers=threads,
        )
        for word, row in zip(block, similarities, strict=True):
            best = int(row.argmax())
            closest[word] = targets[best if row[best] >= min_similarity else 0]
    return closest


def _spelling(word: str) -> str:
    return anyascii(word).lower()


def respell(line: str, closest: dict[str, str], casing: Casing) -> str:
    """Replace the words of a line. Numbers, punctuation and spaces stay, and so does an initial capital."""

    def replacement(match: regex.Match[str]) -> str:
        word = closest.get(match[0], match[0])
        return casing.capitalise(word) if match[0][0].isupper() else word

    return _WORD.sub(replacement, line)


def _read(path: Path) -> Iterable[str]:
    with path.open(encoding="utf-8", newline="\n") as lines:
        yield from (line.removesuffix("\n") for line in lines)


def _write(path: Path, lines: Iterable[str]) -> None:
    path.write_text("".join(f"{line}\n" for line in lines), encoding="utf-8", newline="\n")


def train(source: Path, target: Path, model: Path, target_language: str) -> None:
    writing = Writing(needs_segmenting(_read(source)), needs_segmenting(_read(target)), target_language)
    lines = map(with_spaces, _read(target)) if writing.unspaced_target else _read(target)
    if not (targets := word_list(lines, Casing.for_language(target_language))):
        sys.exit("The target training text has no word, so respell has nothing to choose from.")
    _write(model / _WORD_LIST, targets)
    _write(model / _WRITING, [json.dumps(asdict(writing))])


def main(command: str, *arguments: str) -> None:
    if command == "train":
        source, target, model = map(Path, arguments[:3])
        train(source, target, model, arguments[3])
        return
    model, source, output, params = map(Path, arguments[:4])
    lines, targets = list(_read(source)), list(_read(model / _WORD_LIST))
    min_similarity, threads = json.loads(params.read_bytes())["min_similarity"], int(arguments[4])
    if command == "lexicon":
        closest = closest_words(lines, targets, min_similarity, threads)
        _write(output, (closest[line] for line in lines))
        return
    stored = model / _WRITING
    writing = Writing(**json.loads(stored.read_bytes())) if stored.exists() else Writing()
    if writing.unspaced_source:
        lines = list(map(with_spaces, lines))
    words = (word for line in lines for word in words_of(line))
    closest = closest_words(words, targets, min_similarity, threads)
    casing = Casing.for_language(writing.target_language)
    translations = (respell(line, closest, casing) for line in lines)
    _write(output, map(without_spaces, translations) if writing.unspaced_target else translations)


if __name__ == "__main__":
    main(*sys.argv[1:])
