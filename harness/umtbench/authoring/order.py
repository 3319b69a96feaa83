"""Whether a command keeps its lines in order, judged without knowing any right translation.

A weak or sampling system may give any output for a line, so a poor match in the right place proves nothing.
The verdict is `broken` only on evidence that outputs belong to other lines, beyond what chance would give.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Literal

import numpy as np
from numpy.typing import NDArray
from scipy import stats

from umtbench.authoring.sample import Questions

_ALPHA = 1e-5  # for each test of significance: a false accusation would block every pull request
_COMPARED_CHARACTERS = 1000
_NGRAM = 5

_MISTAKES: dict[str, Callable[[list[str]], list[str]]] = {
    "reversed": lambda lines: lines[::-1],
    "sorted by length": lambda lines: sorted(lines, key=len),
    "sorted by length, longest first": lambda lines: sorted(lines, key=len, reverse=True),
    "a line late": lambda lines: lines[-1:] + lines[:-1],
    "a line early": lambda lines: lines[1:] + lines[:1],
}


@dataclass(frozen=True)
class Order:
    verdict: Literal["kept", "broken", "unknown"]
    evidence: str
    steady: dict[str, str] = field(default_factory=dict)
    """Lines whose output is theirs alone, and was the same in both places."""


def judge_order(questions: Questions, first: list[str], ask: Callable[[list[str]], list[str]]) -> Order:
    """`first` is the output for the questions' lines. `ask` is called at most twice for more."""
    lines, order, size = questions.lines, questions.order, len(first)
    in_place = _chance_of_lengths(lines, first)
    chance, mistake = min((_chance_of_lengths(move(lines), first), name) for name, move in _MISTAKES.items())
    if chance < min(_ALPHA, in_place):
        return Order("broken", f"by their lengths, the output's lines are {mistake}")

    second = _restored(ask([lines[i] for i in order]), order)
    moved = [i for i in range(size) if first[i] != second[i]]
    if moved:
        control = _restored(ask(questions.controls), order)
        # An output that other input gives too says nothing: the command may ignore its input.
        if sorted(first) == sorted(second) and any(first[i] not in control for i in moved):
            return Order(
                "broken", f"{len(moved)} of {size} outputs went to another line when the input was permuted"
            )
        if _chance_of_strays(first, second, control) < _ALPHA:
            return Order("broken", "outputs turned up at other lines when the input was permuted")

    followed = _followed(first, second)
    if stats.binom.sf(followed - 1, size, 1 / size) < _ALPHA:
        steady = {lines[i]: first[i] for i in range(size) if i not in moved and first.count(first[i]) == 1}
        return Order("kept", f"{followed} of {size} outputs followed their line in a permuted input", steady)
    if in_place < _ALPHA:
        return Order("kept", "the lengths of the output's lines follow the input's")
    return Order("unknown", "the output depends too little on the input to tell")


def _restored(outputs: Sequence[str], order: Sequence[int]) -> list[str]:
    return [output for _, output in sorted(zip(order, outputs, strict=True))]


def _chance_of_lengths(lines: Sequence[str], outputs: Sequence[str]) -> float:
    """The p-value of the rank correlation between their lengths."""
    given, got = list(map(len, lines)), list(map(len, outputs))
    return float(stats.kendalltau(given, got, alternative="greater").pvalue) if len(set(got)) > 1 else 1.0


def _similarities(texts: Sequence[str], others: Sequence[str]) -> NDArray[np.float64]:
    """Shape (texts, others): the share of their character n-grams that two have in common."""
    columns = list(map(_ngrams, others))
    return np.array(
        [[len(own & other) / len(own | other) for other in columns] for own in map(_ngrams, texts)]
    )


def _ngrams(text: str) -> set[str]:
    text = f" {text[:_COMPARED_CHARACTERS]} "
    return {text[i : i + _NGRAM] for i in range(len(text))}


def _followed(first: list[str], second: list[str]) -> int:
    """How many first outputs resemble their own line's second output more than any other."""
    scores = _similarities(first, second)
    return int(((scores >= scores.diagonal()[:, None]).sum(axis=1) == 1).sum())


def _chance_of_strays(first: list[str], second: list[str], control: list[str]) -> float:
    """If order is kept, an output resembles those of other lines no more than its control does."""
    elsewhere = ~np.eye(len(first), dtype=bool)
    own, null = ((_similarities(outputs, first) * elsewhere).max(axis=1) for outputs in (second, control))
    return float(stats.wilcoxon(own - null, alternative="greater").pvalue) if (own != null).any() else 1.0
