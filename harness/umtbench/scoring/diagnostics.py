"""Signs that a low score comes from an output's form or order, and not from its translations.

Each line is compared with its context: its own source and references. So a feature of the test set, a copy
of the source, or a system that only translates badly causes no warning.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from unicodedata import is_normalized

import regex

from umtbench.language.dictionary import words
from umtbench.scoring.alignment import check_aligned, name_references
from umtbench.scoring.metrics import References

# Not ? ! : or ; because French puts a space before them.
_STOP = re.compile(r"[.,।](?!\S)")
_DETACHED_STOP = re.compile(r"\s[.,।](?!\S)")
_ESCAPE = re.compile(r"&(?:apos|quot|amp|lt|gt|#124|#91|#93);|@@(?= |$)|@[-,.]@|▁")
UNSPACED = regex.compile(r"[\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}\p{Tibetan}]")

_UNSPACED_WORD_LENGTH = 6  # characters of such scripts for each space
_TOKENISED_SHARE = 0.25  # of the lines that have a stop or comma
_ESCAPED_SHARE = 0.005  # of all lines
_DECOMPOSED_SHARE = 0.05  # of all lines
_DISPLACED_SHARE = 0.05  # of all lines
_RARE_WORD_LINES = 20  # a word in more test lines than this does not identify one
_RARE_WORD_SHARE = 0.1  # in a small test, the limit is this share of the lines
_IDENTIFYING_WORDS = 3


def output_warnings(sources: Sequence[str], hypotheses: Sequence[str], references: References) -> list[str]:
    """Warn of each way in which the output looks tokenised, escaped, decomposed or out of order."""
    check_aligned([("the source", sources), ("the output", hypotheses)], name_references(references))
    # No line holds NUL. With a newline as separator, a line that starts with a stop would look tokenised.
    contexts = [" \0".join(lines) for lines in zip(sources, *references, strict=True)]
    checks = _check_tokenised, _check_escaped, _check_decomposed, _check_reordered
    return [warning for check in checks if (warning := check(hypotheses, contexts))]


def tokenizer_warnings(references: References, tokenize: str | None) -> list[str]:
    """Warn if BLEU's default tokeniser is used for a script that is written without spaces."""
    text = " ".join(line for lines in references for line in lines)
    if tokenize or len(UNSPACED.findall(text)) <= _UNSPACED_WORD_LENGTH * len(text.split()):
        return []
    return [
        "the references are written without spaces between words, so BLEU counts whole clauses; "
        "set tokenize to zh, ja-mecab, flores200 or char"
    ]


def _check_tokenised(output: Sequence[str], contexts: Sequence[str]) -> str | None:
    punctuated = [i for i, line in enumerate(output) if _STOP.search(line)]
    judged = [i for i in punctuated if not _DETACHED_STOP.search(contexts[i])]
    detached = [i for i in judged if _DETACHED_STOP.search(output[i])]
    if len(detached) <= _TOKENISED_SHARE * len(judged) or len(detached) < min(3, len(output)):
        return None
    return (
        f"the output looks tokenised: {_where(detached, output)} have a space before a full stop or comma; "
        "detokenise it, as scores are for plain text"
    )


def _check_escaped(output: Sequence[str], contexts: Sequence[str]) -> str | None:
    marks = [
        {mark for mark in set(_ESCAPE.findall(line)) if mark not in context}
        for line, context in zip(output, contexts, strict=True)
    ]
    escaped = [i for i, line_marks in enumerate(marks) if line_marks]
    if len(escaped) <= _ESCAPED_SHARE * len(output):
        return None
    return (
        f"the output looks escaped or split into subwords: {_where(escaped, output)} hold "
        f"{' '.join(sorted(set().union(*marks)))}; undo the escaping or segmentation"
    )


def _check_decomposed(output: Sequence[str], contexts: Sequence[str]) -> str | None:
    composed = [i for i, context in enumerate(contexts) if is_normalized("NFC", context)]
    decomposed = [i for i in composed if not is_normalized("NFC", output[i])]
    # A system that learnt from text in both forms is not at fault, so the references must agree on one.
    if len(composed) < len(contexts) or len(decomposed) <= _DECOMPOSED_SHARE * len(output):
        return None
    return (
        f"the output looks decomposed: {_where(decomposed, output)} are not in Unicode form NFC, as the "
        "references are; normalise it, or words that look the same will not match"
    )


def _check_reordered(output: Sequence[str], contexts: Sequence[str]) -> str | None:
    lines_with: defaultdict[str, list[int]] = defaultdict(list)
    for i, context in enumerate(contexts):
        for word in set(words(context)):
            lines_with[word].append(i)
    max_lines = min(_RARE_WORD_LINES, max(1, _RARE_WORD_SHARE * len(contexts)))
    rare = {word: lines for word, lines in lines_with.items() if len(lines) <= max_lines}

    belongs_at: dict[int, int] = {}
    for i, line in enumerate(output):
        rare_words = sorted(rare.keys() & words(line))
        votes = Counter(j for word in rare_words for j in rare[word])
        for j, shared in votes.most_common(1):
            if shared >= max(_IDENTIFYING_WORDS, len(rare_words) / 2, 3 * votes[i]):
                belongs_at[i] = j
    # Count distinct positions, because a collapsed system may repeat one line that fits a test sentence.
    if len(set(belongs_at.values())) < max(2, _DISPLACED_SHARE * len(output)):
        return None
    i, j = next(iter(belongs_at.items()))
    return (
        f"the output looks reordered or shifted: {len(belongs_at)} of {len(output)} lines fit another test "
        f"sentence far better than their own (line {i + 1} fits sentence {j + 1}); keep the input's order"
    )


def _where(lines: Sequence[int], output: Sequence[str]) -> str:
    return f"{len(lines)} of {len(output)} lines (first: line {lines[0] + 1})"
