"""The fitted forecast, with its record on corpora that it had not seen. benchmarks/forecast.py writes it."""

from collections.abc import Iterator
from math import log
from pathlib import Path
from typing import Literal

from pydantic import BaseModel

from umtbench.common.records import Record
from umtbench.diagnosis.evidence import Figures
from umtbench.stats.logistic import Features, Logistic

FILE = Path(__file__).with_name("forecast.json")

Verdict = Literal["likely to collapse", "uncertain", "likely to work"]
Advice = Literal["more text", "a closer domain"]

RANGES = {
    "fewer_tokens": ("the smaller corpus's tokens", ",.0f"),
    "more_tokens": ("the larger corpus's tokens", ",.0f"),
    "wrong_script_rate": ("lines in a wrong script", ".1%"),
    "usable": ("usable text", ".1%"),
    "shared_words": ("source words that the target has too", ".1%"),
    "agreed": ("agreed word pairs", ",.0f"),
    "closeness": ("closeness", ".2f"),
    "eigenvector_distance": ("eigenvector distance", ".1f"),
    "style_distance": ("style distance", ".2f"),
}

_SURE = 0.8


def working_features(figures: Figures) -> Features:
    return {
        "log agreed": log(1 + figures.agreed),
        "closeness": figures.closeness,
        "log eigenvector distance": log(1 + figures.eigenvector_distance),
        "log tokens": log(figures.fewer_tokens),
    }


def mismatch_features(figures: Figures) -> Features:
    return {"style distance": figures.style_distance, "closeness": figures.closeness}


def verdict_of(chance: float) -> Verdict:
    return (
        "likely to work" if chance >= _SURE else "uncertain" if chance > 1 - _SURE else "likely to collapse"
    )


def advice_of(mismatch: float) -> Advice:
    return "a closer domain" if mismatch >= 0.5 else "more text"


class Separation(BaseModel, frozen=True):
    """How well some combinations' working lexicons were told from their collapsed ones."""

    combinations: int
    worked: int
    auc: float
    interval: tuple[float, float]
    size_auc: float
    """The better of two forecasts from size alone."""


class VerdictRecord(BaseModel, frozen=True):
    given: int
    worked: int


class AdviceRecord(BaseModel, frozen=True):
    given: int
    mismatched: int
    """Those whose sides did come from different corpora."""
    enlarged: int
    """Those that were also run with at least twice the text."""
    gain: float
    """Their median gain, in points of BLI for each doubling."""


class Forecast(Record):
    working: Logistic
    mismatch: Logistic
    corpora: int
    languages: list[str]
    ranges: dict[str, tuple[float, float]]
    separation: dict[str, Separation]
    verdicts: dict[Verdict, VerdictRecord]
    advice: dict[Advice, AdviceRecord]

    def untested(self, figures: Figures, pair: tuple[str, str]) -> Iterator[str]:
        """Each way in which an input is unlike all that the record was measured on."""
        if new := [
            code for code in pair if code.replace("_", "-").split("-")[0].lower() not in self.languages
        ]:
            yield f"language: {' and '.join(new)}; tested on {', '.join(self.languages)}"
        for name, (low, high) in self.ranges.items():
            title, form = RANGES[name]
            if not low <= (value := getattr(figures, name)) <= high:
                yield f"{title}: {value:{form}}; tested from {low:{form}} to {high:{form}}"
