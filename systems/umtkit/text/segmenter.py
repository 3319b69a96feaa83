"""Word segmentation of the scripts that are written without spaces, by ICU's dictionaries."""

from collections.abc import Iterable

import regex
from icu4py.breakers import WordBreaker

ZERO_WIDTH_SPACE = "\u200b"  # Some Khmer, Thai, Lao and Burmese text has it between words.

_HAN_AND_KANA = r"\p{scx=Han}\p{scx=Hiragana}\p{scx=Katakana}"
_SOUTHEAST_ASIAN = r"\p{sc=Thai}\p{sc=Lao}\p{sc=Khmer}\p{sc=Myanmar}"
UNSPACED_LETTER = rf"(?:[{_HAN_AND_KANA}{_SOUTHEAST_ASIAN}](?<=[\p{{L}}\p{{Nl}}]))"
UNSPACED_RUN = rf"(?:{UNSPACED_LETTER}[\p{{M}}\u200c\u200d\u2060]*)+"

_RUN = regex.compile(UNSPACED_RUN)
_RUNS_WITH_SPACES = regex.compile(rf"{UNSPACED_RUN}(?:[\s\u200b]+{UNSPACED_RUN})*")
_LETTERS = regex.compile(r"[\p{L}\p{M}]+")
_SOUTHEAST_ASIAN_LETTER = regex.compile(rf"[{_SOUTHEAST_ASIAN}]")

_SAMPLE_LINES = 2000
_MIN_LETTER_SHARE = 0.1  # Text with less, such as a French manual that quotes Chinese, is not segmented.
# A line is segmented already if this share of its word boundaries has a space. ICU finds more boundaries
# than other segmenters do. The second share is higher, because these scripts have spaces between phrases.
_SPACED_HAN_AND_KANA, _SPACED_SOUTHEAST_ASIAN = 1 / 3, 2 / 3
_MIN_BOUNDARIES = 2  # A line with fewer does not show how its text is written.
_MIN_SEGMENTED_LINES = 0.75


def is_unspaced(token: str) -> bool:
    """True if the token begins with a letter of a script that is written without spaces."""
    return bool(_RUN.match(token))


def segment(run: str) -> list[str]:
    """The words of a run of unspaced letters. ICU chooses the dictionary by the script, not the locale."""
    return list(WordBreaker(run, ""))


def needs_segmenting(lines: Iterable[str]) -> bool:
    """True if a text is in an unspaced script, and its user has not put spaces between the words."""
    sample = _sample(lines)
    text = "\n".join(sample)
    unspaced = sum(map(len, _RUN.findall(text)))
    if not unspaced or unspaced < _MIN_LETTER_SHARE * sum(map(len, _LETTERS.findall(text))):
        return False
    segmented = [answer for answer in map(_is_segmented, sample) if answer is not None]
    return bool(segmented) and sum(segmented) < _MIN_SEGMENTED_LINES * len(segmented)


def count_words(lines: Iterable[str]) -> int:
    """The number of words in raw text, which is read twice."""
    if needs_segmenting(lines):
        lines = map(with_spaces, lines)
    return sum(len(line.split()) for line in lines)


def with_spaces(line: str) -> str:
    """Put a space between each unspaced word and a word or number that it touches."""

    def spaced(run: regex.Match[str]) -> str:
        before, after = run.string[run.start() - 1 : run.start()], run.string[run.end() : run.end() + 1]
        return " " * before.isalnum() + " ".join(segment(run[0])) + " " * after.isalnum()

    return _RUN.sub(spaced, line.replace(ZERO_WIDTH_SPACE, " "))


def without_spaces(line: str) -> str:
    """Remove the spaces between unspaced words."""
    return _RUNS_WITH_SPACES.sub(lambda runs: "".join(runs[0].split()), line)


def _is_segmented(line: str) -> bool | None:
    """Whether a line has spaces between its unspaced words. None if it has too few of them to tell."""
    spaces = boundaries = 0
    for runs in _RUNS_WITH_SPACES.findall(line):
        spaces += len(runs.split()) - 1
        boundaries += sum(len(segment(run)) for run in _RUN.findall(runs)) - 1
    if boundaries < _MIN_BOUNDARIES:
        return None
    share = _SPACED_SOUTHEAST_ASIAN if _SOUTHEAST_ASIAN_LETTER.search(line) else _SPACED_HAN_AND_KANA
    return spaces >= share * boundaries


def _sample(lines: Iterable[str]) -> list[str]:
    """Evenly spaced lines from the whole text, in one pass."""
    sample, step = list[str](), 1
    for number, line in enumerate(lines):
        if number % step == 0:
            sample.append(line)
            if len(sample) > _SAMPLE_LINES:
                sample, step = sample[::2], 2 * step
    return sample
