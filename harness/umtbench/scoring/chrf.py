"""sacreBLEU's chrF, with its character n-grams counted by NumPy, which is much faster on paragraphs."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from sacrebleu.metrics.chrf import CHRF

_CODE_POINTS = 0x110000


class CharacterF(CHRF):
    """With sacreBLEU's defaults, and so with the same counts, score and signature."""

    def __init__(self, *, lowercase: bool, references: Sequence[Sequence[str]] | None = None) -> None:
        super().__init__(lowercase=lowercase, references=references)

    def _extract_reference_info(self, refs: Sequence[str]) -> dict[str, Any]:
        return {"lines": refs}

    def _compute_segment_statistics(self, hypothesis: str, ref_kwargs: dict[str, Any]) -> list[int]:
        """Against the reference that gives the best score."""
        each = (_counts(hypothesis, reference, self.char_order) for reference in ref_kwargs["lines"])
        return max(each, key=self._compute_f_score)


def _counts(output: str, reference: str, orders: int) -> list[int]:
    """For each order: the output's n-grams, the reference's, and the matches. Spaces are left out."""
    output, reference = "".join(output.split()), "".join(reference.split())
    characters = np.frombuffer((output + reference).encode("utf-32-le", "surrogatepass"), "<u4")
    # Equal n-grams get equal numbers. Each is made from the number of its start and its last character.
    numbers = np.zeros(len(characters), np.int64)
    counts = []
    for order in range(orders):
        last = characters[order:]
        kinds, numbers = np.unique(numbers[: len(last)] * _CODE_POINTS + last, return_inverse=True)
        given, wanted = numbers[: max(0, len(output) - order)], numbers[len(output) :]
        shared = np.minimum(*(np.bincount(side, minlength=len(kinds)) for side in (given, wanted)))
        # As in sacreBLEU, the output's n-grams do not count where the reference has none.
        counts += [len(given) if len(wanted) else 0, len(wanted), int(shared.sum())]
    return counts
