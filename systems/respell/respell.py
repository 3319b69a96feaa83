"""Replace each word by the target word that is spelled most like it, or else by the most frequent one.

The model is the target text's word list. The source training text is never read.
"""

import json
import sys
from collections import Counter
from collections.abc import Iterable, Sequence
from pathlib import Path

import regex
from anyascii import anyascii
from rapidfuzz.distance import Levenshtein
from rapidfuzz.process import cdist

# \w includes the combining marks and joiners of Indic scripts.
_WORD = regex.compile(r"\w+(?:['’]\w+)*")
_LETTER = regex.compile(r"\p{L}")
_WORD_LIST = "words.txt"
_SIMILARITIES_AT_ONCE = 10_000_000


def words_of(line: str) -> list[str]:
    """Return the words of a line. A number is not a word."""
    return [word for word in _WORD.findall(line) if _LETTER.search(word)]


def word_list(lines: Iterable[str]) -> list[str]:
    """Return each word in its most frequent casing, with the most frequent word first."""
    forms = Counter(form for line in lines for form in words_of(line))
    counts: Counter[str] = Counter()
    usual: dict[str, str] = {}
    for form, count in forms.most_common():
        counts[usual.setdefault(form.lower(), form)] += count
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


def respell(line: str, closest: dict[str, str]) -> str:
    """Replace the words of a line. Numbers, punctuation and spaces stay, and so does an initial capital."""

    def replacement(match: regex.Match[str]) -> str:
        word = closest.get(match[0], match[0])
        return word[0].upper() + word[1:] if match[0][0].isupper() else word

    return _WORD.sub(replacement, line)


def _read(path: Path) -> Iterable[str]:
    with path.open(encoding="utf-8", newline="\n") as lines:
        yield from (line.removesuffix("\n") for line in lines)


def _write(path: Path, lines: Iterable[str]) -> None:
    path.write_text("".join(f"{line}\n" for line in lines), encoding="utf-8", newline="\n")


def main(command: str, *arguments: str) -> None:
    if command == "train":
        text, model = map(Path, arguments)
        if not (targets := word_list(_read(text))):
            sys.exit("The target training text has no word, so respell has nothing to choose from.")
        _write(model / _WORD_LIST, targets)
        return
    model, source, output, params = map(Path, arguments[:4])
    lines, targets = list(_read(source)), list(_read(model / _WORD_LIST))
    min_similarity = json.loads(params.read_bytes())["min_similarity"]
    words = lines if command == "lexicon" else [word for line in lines for word in words_of(line)]
    closest = closest_words(words, targets, min_similarity, threads=int(arguments[4]))
    _write(output, (closest[line] if command == "lexicon" else respell(line, closest) for line in lines))


if __name__ == "__main__":
    main(*sys.argv[1:])
