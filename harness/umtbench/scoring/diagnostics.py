"""Signs that a low score comes from an output's form or order, and not from its translations.

Each line is compared with its context: its own source and references. So a feature of the test set, a copy
of the source, or a system that only translates badly causes no warning.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from functools import lru_cache
from itertools import chain

from umtbench.language.dictionary import words
from umtbench.language.look_alikes import confused_letters
from umtbench.language.normalization import normalized
from umtbench.scoring.alignment import check_aligned, name_references
from umtbench.scoring.metrics import References
from umtbench.sources.formats.recognition import FAIRSEQ_COLUMNS
from umtbench.stats.shifts import find_shifts

# Not ? ! : or ; because French puts a space before them.
_STOP = re.compile(r"[.,।](?!\S)")
_DETACHED_STOP = re.compile(r"[.,।](?<=\s.)(?!\S)")
# Ġ marks a space in byte-level BPE. It is also a Maltese capital, so one or two are no sign.
_ESCAPE = re.compile(r"&(?:apos|quot|amp|lt|gt|#124|#91|#93);|@@(?= |$)|@[-,.]@|▁|Ġ(?=(?:[^Ġ]*Ġ){2})")
_SPECIAL_TOKEN = re.compile(
    r"</?(?:s|think)>|<(?:pad|unk|bos|eos|sos|mask|extra_id_\d+|(?:start|end)_of_turn)>|<\|\w{1,30}\|>"
    r"|\[(?:PAD|UNK|CLS|SEP)\]",
    re.IGNORECASE,
)
# UTF-8 that was read as Latin-1 or Windows-1252.
_MISREAD_UTF8 = re.compile("[ÃÐÑ][\xa1-\xbf]|â€")
# As NLLB, mBART, M2M-100, Marian and Google's models write them.
_LANGUAGE_TAG = re.compile(
    r"(?<![A-Za-z_])(?:[a-z]{3}_[A-Z][a-z]{3}|[a-z]{2}_[A-Z]{2})(?![a-z_])"
    r"|__[a-z]{2,3}(?:_\w{2,4})?__|>>[a-z]{2,3}(?:_\w{2,4})?<<|<2[a-z]{2,3}(?:[-_]\w{2,4})?>|^<[a-z]{2}>"
)
_COLOUR_CODE = re.compile(r"(?<=\x1b)\[[0-9;]*m")
_MARKS = [
    (_ESCAPE, "looks escaped or split into subwords", "undo the escaping or segmentation"),
    (_SPECIAL_TOKEN, "has a model's special tokens", "remove them, as skip_special_tokens=True does"),
    (_LANGUAGE_TAG, "has language tags", "remove them, as they are scored as words"),
    (_MISREAD_UTF8, "was read in the wrong encoding", "read and write it as UTF-8"),
    (_COLOUR_CODE, "has a terminal's colour codes", "write it without colours"),
]
# Each of those marks has one of these characters, which are much quicker to search for.
_PART_OF_A_MARK = re.compile("[&@▁Ġ<\\[_ÃÐÑ€]")
_FAIRSEQ_LINE = re.compile(rf"{FAIRSEQ_COLUMNS.pattern}|[HD]-\d+ +-?\d+\.\d+ ")

_TOKENISED_SHARE = 0.25  # of the lines that have a stop or comma
_MARKED_SHARE = 0.005  # of all lines
_LOOK_ALIKE_SHARE = 0.02  # of all lines
_BLANK_SHARE = 0.25  # of the lines that should have text
_DISPLACED_SHARE = 0.05  # of all lines
_RARE_WORD_LINES = 20  # a word in more test lines than this does not identify one
_RARE_WORD_SHARE = 0.1  # in a small test, the limit is this share of the lines
_IDENTIFYING_WORDS = 3
_KEPT_TESTS = 8


def output_warnings(sources: Sequence[str], hypotheses: Sequence[str], references: References) -> list[str]:
    """Warn of each fault in the output's form, such as tokenised text or a model's special tokens."""
    check_aligned([("the source", sources), ("the output", hypotheses)], name_references(references))
    output = list(map(normalized, hypotheses))
    contexts = _contexts(tuple(zip(sources, *references, strict=True)))
    suspects = [i for i, line in enumerate(output) if _PART_OF_A_MARK.search(line)]
    warnings = [
        _check_blank(output, sources),
        _check_tokenised(output, contexts),
        *(_check_marks(suspects, output, contexts, *marks) for marks in _MARKS),
        _check_fairseq(output, contexts),
        _check_look_alikes(output, contexts),
        _check_reordered(output, contexts) or _check_shifted(output, references[0]),
    ]
    return list(filter(None, warnings))


@lru_cache(maxsize=_KEPT_TESTS)
def _contexts(rows: tuple[tuple[str, ...], ...]) -> tuple[str, ...]:
    # No line holds NUL. With a newline as separator, a line that starts with a stop would look tokenised.
    return tuple(normalized(" \0".join(lines)) for lines in rows)


def _check_blank(output: Sequence[str], sources: Sequence[str]) -> str | None:
    wanted = [i for i, source in enumerate(sources) if source.strip()]
    blank = [i for i in wanted if not output[i].strip()]
    if not "".join(output).strip():
        return "the output is all blank, so it scores 0; check that the system wrote its translations there"
    if len(blank) <= _BLANK_SHARE * len(wanted):
        return None
    return f"much of the output is blank: {_where(blank, output)} have no text"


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


def _check_marks(
    suspects: Sequence[int],
    output: Sequence[str],
    contexts: Sequence[str],
    pattern: re.Pattern[str],
    fault: str,
    remedy: str,
) -> str | None:
    marks = {
        i: {mark for mark in set(pattern.findall(output[i])) if mark not in contexts[i]} for i in suspects
    }
    marked = [i for i in suspects if marks[i]]
    if len(marked) <= _MARKED_SHARE * len(output):
        return None
    found = " ".join(sorted(set().union(*marks.values()))[:10])
    return f"the output {fault}: {_where(marked, output)} hold {found}; {remedy}"


def _check_fairseq(output: Sequence[str], contexts: Sequence[str]) -> str | None:
    lines = [
        i
        for i, line in enumerate(output)
        if _FAIRSEQ_LINE.match(line) and not _FAIRSEQ_LINE.match(contexts[i])
    ]
    if not lines:
        return None
    return (
        f"the output has fairseq's columns: {_where(lines, output)} begin with an id such as "
        f"{output[lines[0]].split()[0]}; sort the lines by that id, and keep only their last column"
    )


def _check_look_alikes(output: Sequence[str], contexts: Sequence[str]) -> str | None:
    letters = list(map(confused_letters, output, contexts))
    lines = [i for i, pairs in enumerate(letters) if pairs]
    if len(lines) <= _LOOK_ALIKE_SHARE * len(output):
        return None
    common = Counter(pair for pairs in letters for pair in sorted(pairs)).most_common(3)
    found = ", ".join(
        f"{ours} (U+{ord(ours):04X}) for {theirs} (U+{ord(theirs):04X})" for (ours, theirs), _ in common
    )
    return (
        f"the output has look-alike letters: {_where(lines, output)} have {found}; "
        "use the references' letters, or words that look the same will not match"
    )


def _check_shifted(output: Sequence[str], reference: Sequence[str]) -> str | None:
    shifts = find_shifts(*([len(line.strip()) for line in lines] for lines in (output, reference)))
    if not shifts:
        return None
    offset = shifts[0].offset
    return (
        f"the output looks shifted: from somewhere in {shifts[0].onset}, a line's length fits the sentence "
        f"{abs(offset)} {'after' if offset > 0 else 'before'} its own; write one line for each input line"
    )


@lru_cache(maxsize=_KEPT_TESTS)
def _lines_of_rare_words(contexts: tuple[str, ...]) -> dict[str, list[int]]:
    lines_with: defaultdict[str, list[int]] = defaultdict(list)
    for i, context in enumerate(contexts):
        for word in set(words(context)):
            lines_with[word].append(i)
    max_lines = min(_RARE_WORD_LINES, max(1, _RARE_WORD_SHARE * len(contexts)))
    return {word: lines for word, lines in lines_with.items() if len(lines) <= max_lines}


def _check_reordered(output: Sequence[str], contexts: tuple[str, ...]) -> str | None:
    rare = _lines_of_rare_words(contexts)
    belongs_at: dict[int, int] = {}
    for i, line in enumerate(output):
        rare_words = sorted(rare.keys() & words(line))
        votes = Counter(chain.from_iterable(map(rare.__getitem__, rare_words)))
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
