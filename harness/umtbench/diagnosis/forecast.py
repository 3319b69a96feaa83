"""The fitted forecast, with its accuracy on held-out corpora. benchmarks/forecast.py writes it."""

import re
from collections.abc import Iterator
from math import log
from pathlib import Path
from typing import Literal

from pydantic import BaseModel

from umtbench.common.records import Record
from umtbench.diagnosis.measurements import ForecastInputs
from umtbench.stats.logistic import Features, Logistic

FILE = Path(__file__).with_name("forecast.json")

ForecastVerdict = Literal["likely to collapse", "uncertain", "likely to work"]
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

_MIN_CONFIDENCE = 0.8  # The probability that a verdict other than "uncertain" needs.


def working_features(inputs: ForecastInputs) -> Features:
    return {
        "log agreed": log(1 + inputs.agreed),
        "closeness": inputs.closeness,
        "log eigenvector distance": log(1 + inputs.eigenvector_distance),
        "log tokens": log(inputs.fewer_tokens),
    }


def mismatch_features(inputs: ForecastInputs) -> Features:
    return {"style distance": inputs.style_distance, "closeness": inputs.closeness}


def verdict_of(chance: float) -> ForecastVerdict:
    if chance >= _MIN_CONFIDENCE:
        return "likely to work"
    return "uncertain" if chance > 1 - _MIN_CONFIDENCE else "likely to collapse"


def advice_of(mismatch: float) -> Advice:
    return "a closer domain" if mismatch >= 0.5 else "more text"


class Separation(BaseModel, frozen=True):
    """How well the forecast separates working from collapsed lexicons, in a set of combinations."""

    combinations: int
    worked: int
    auc: float
    interval: tuple[float, float]
    size_auc: float
    """The AUC of the better of two forecasts that use only the size of the text."""


class VerdictRecord(BaseModel, frozen=True):
    given: int
    worked: int


class AdviceRecord(BaseModel, frozen=True):
    given: int
    mismatched: int
    """The combinations whose sides came from different corpora."""
    enlarged: int
    """The combinations that were also run with at least twice the text."""
    gain: float
    """The median gain of the enlarged combinations, in points of BLI for each doubling."""


class Forecast(Record):
    working: Logistic
    mismatch: Logistic
    corpora: int
    languages: list[str]
    ranges: dict[str, tuple[float, float]]
    separation: dict[str, Separation]
    verdicts: dict[ForecastVerdict, VerdictRecord]
    advice: dict[Advice, AdviceRecord]

    def untested(self, inputs: ForecastInputs, pair: tuple[str, str]) -> Iterator[str]:
        """Describe each way in which an input is outside the range that the forecast was tested on."""
        if new := [code for code in pair if re.split("[-_]", code)[0].lower() not in self.languages]:
            yield f"language: {' and '.join(new)}; tested on {', '.join(self.languages)}"
        for name, (low, high) in self.ranges.items():
            title, form = RANGES[name]
            if not low <= (value := getattr(inputs, name)) <= high:
                yield f"{title}: {value:{form}}; tested from {low:{form}} to {high:{form}}"
