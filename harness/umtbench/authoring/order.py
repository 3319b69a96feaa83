"""Tests whether a command keeps its lines in order, without using any reference translation.

A weak or sampling system may give any output for a line, so a poor output proves nothing. The order is called
`broken` only if a significance test shows that outputs belong to other lines.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Literal

import numpy as np
from numpy.typing import NDArray
from scipy import stats

from umtbench.authoring.made_up_corpus import OrderInputs

_ALPHA = 1e-5  # The level of each significance test. A false alarm would block every pull request.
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
class OrderResult:
    verdict: Literal["kept", "broken", "unknown"]
    evidence: str
    steady: dict[str, str] = field(default_factory=dict)
    """The input lines whose output is unique and did not change when the input was permuted."""


def judge_order(
    inputs: OrderInputs, first: list[str], translate: Callable[[list[str]], list[str]]
) -> OrderResult:
    """`first` is the output for `inputs.lines`. `translate` is called at most twice, for more outputs."""
    lines, order, size = inputs.lines, inputs.order, len(first)
    in_order_p_value = _length_p_value(lines, first)
    p_value, mistake = min((_length_p_value(move(lines), first), name) for name, move in _MISTAKES.items())
    if p_value < min(_ALPHA, in_order_p_value):
        return OrderResult("broken", f"by their lengths, the output's lines are {mistake}")

    second = _unpermuted(translate([lines[i] for i in order]), order)
    moved = [i for i in range(size) if first[i] != second[i]]
    if moved:
        control = _unpermuted(translate(inputs.controls), order)
        # An output that the control lines give too proves nothing: the command may ignore its input.
        if sorted(first) == sorted(second) and any(first[i] not in control for i in moved):
            return OrderResult(
                "broken", f"{len(moved)} of {size} outputs went to another line when the input was permuted"
            )
        if _misplacement_p_value(first, second, control) < _ALPHA:
            return OrderResult("broken", "outputs turned up at other lines when the input was permuted")

    followed = _count_followed(first, second)
    if stats.binom.sf(followed - 1, size, 1 / size) < _ALPHA:
        steady = {lines[i]: first[i] for i in range(size) if i not in moved and first.count(first[i]) == 1}
        return OrderResult(
            "kept", f"{followed} of {size} outputs followed their line in a permuted input", steady
        )
    if in_order_p_value < _ALPHA:
        return OrderResult("kept", "the lengths of the output's lines follow the input's")
    return OrderResult("unknown", "the output depends too little on the input to tell")


def _unpermuted(outputs: Sequence[str], order: Sequence[int]) -> list[str]:
    return [output for _, output in sorted(zip(order, outputs, strict=True))]


def _length_p_value(lines: Sequence[str], outputs: Sequence[str]) -> float:
    """Return the p-value of the rank correlation between the lengths of the lines and of the outputs."""
    line_lengths, output_lengths = list(map(len, lines)), list(map(len, outputs))
    if len(set(output_lengths)) == 1:
        return 1.0
    return float(stats.kendalltau(line_lengths, output_lengths, alternative="greater").pvalue)


def _similarities(texts: Sequence[str], others: Sequence[str]) -> NDArray[np.float64]:
    """Return the Jaccard similarity of character n-grams, with shape (texts, others)."""
    columns = list(map(_ngrams, others))
    return np.array(
        [[len(own & other) / len(own | other) for other in columns] for own in map(_ngrams, texts)]
    )


def _ngrams(text: str) -> set[str]:
    text = f" {text[:_COMPARED_CHARACTERS]} "
    return {text[i : i + _NGRAM] for i in range(len(text))}


def _count_followed(first: list[str], second: list[str]) -> int:
    """Count the first outputs that resemble their own line's second output more than any other."""
    scores = _similarities(first, second)
    return int(((scores >= scores.diagonal()[:, None]).sum(axis=1) == 1).sum())


def _misplacement_p_value(first: list[str], second: list[str], control: list[str]) -> float:
    """Test whether outputs resemble other lines' outputs more than the outputs of the control lines do."""
    elsewhere = ~np.eye(len(first), dtype=bool)
    own, null = ((_similarities(outputs, first) * elsewhere).max(axis=1) for outputs in (second, control))
    return float(stats.wilcoxon(own - null, alternative="greater").pvalue) if (own != null).any() else 1.0
