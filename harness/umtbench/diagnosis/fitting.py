"""Fitting the forecast to labelled combinations, and testing it on corpora that it has not seen."""

import csv
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from math import log, log2
from pathlib import Path
from statistics import median
from typing import TypeVar, get_args

import numpy as np
from pydantic import BaseModel

from umtbench.common.errors import InputError
from umtbench.common.text import read_lines
from umtbench.diagnosis.evidence import Figures
from umtbench.diagnosis.forecast import (
    RANGES,
    Advice,
    AdviceRecord,
    Forecast,
    Separation,
    Verdict,
    VerdictRecord,
    advice_of,
    mismatch_features,
    verdict_of,
    working_features,
)
from umtbench.stats.logistic import Features, Logistic, auc

_Row = TypeVar("_Row", bound=BaseModel)

_SUBSETS = {
    "all": {"parallel", "disjoint", "different-domain"},
    "not parallel": {"disjoint", "different-domain"},
    "disjoint": {"disjoint"},
}
_RESAMPLES = 2000
_TWICE = 1.9  # A budget of tokens ends at a whole line, so twice the budget is not quite twice the text.


class Label(BaseModel, frozen=True):
    """How `artetxe`'s lexicon turned out."""

    cell: str
    size: str
    text: str
    """The hash of the two training texts."""
    bli: float
    collapsed: bool


class Measured(Figures, frozen=True):
    text: str


@dataclass(frozen=True)
class Combination:
    label: Label
    figures: Figures

    @property
    def languages(self) -> list[str]:
        return self.label.cell.split("/")[0].split("-")

    @property
    def condition(self) -> str:
        return self.label.cell.split("/")[1]

    @property
    def corpora(self) -> tuple[str, ...]:
        return tuple(self.label.cell.split("/")[2].split("+"))

    @property
    def worked(self) -> bool:
        return not self.label.collapsed

    @property
    def mismatched(self) -> bool:
        return self.condition == "different-domain"


def read_table(path: Path, row: type[_Row]) -> list[_Row]:
    return list(map(row.model_validate, csv.DictReader(read_lines(path))))


def read_combinations(labels: Path, signals: Path) -> list[Combination]:
    measured = {row.text: row for row in read_table(signals, Measured)}
    labelled = read_table(labels, Label)
    if lacking := [label for label in labelled if label.text not in measured]:
        raise InputError(f"{signals} lacks {lacking[0].cell} at size {lacking[0].size}; measure it first")
    return [Combination(label, measured[label.text]) for label in labelled]


@dataclass(frozen=True)
class Question:
    features: Callable[[Figures], Features]
    outcome: Callable[[Combination], bool]

    def fit(self, known: Sequence[Combination]) -> Logistic:
        return Logistic.fit([self.features(each.figures) for each in known], list(map(self.outcome, known)))

    def held_out(self, every: Sequence[Combination]) -> list[float]:
        """Each one's probability, from a fit to those that have no corpus in common with it."""
        fits = {
            corpora: self.fit([other for other in every if set(corpora).isdisjoint(other.corpora)])
            for corpora in {each.corpora for each in every}
        }
        return [fits[each.corpora].probability(self.features(each.figures)) for each in every]


def _sizes(figures: Figures) -> Features:
    return {"fewer": log(figures.fewer_tokens), "more": log(figures.more_tokens)}


WORKING = Question(working_features, lambda each: each.worked)
MISMATCH = Question(mismatch_features, lambda each: each.mismatched)
_BY_SIZE = Question(_sizes, lambda each: each.worked)


def fit_forecast(every: Sequence[Combination]) -> Forecast:
    chances, by_size = np.array(WORKING.held_out(every)), np.array(_BY_SIZE.held_out(every))
    advised = list(map(advice_of, MISMATCH.held_out(every)))

    def separation(conditions: set[str]) -> Separation:
        rows = [number for number, each in enumerate(every) if each.condition in conditions]
        return _separation([every[row] for row in rows], chances[rows].tolist(), by_size[rows].tolist())

    def verdict_record(verdict: Verdict) -> VerdictRecord:
        given = [each for each, chance in zip(every, chances, strict=True) if verdict_of(chance) == verdict]
        return VerdictRecord(given=len(given), worked=sum(each.worked for each in given))

    def advice_record(advice: Advice) -> AdviceRecord:
        # Parallel text would flatter "more text", and nobody who asks has any.
        given = [
            e for e, own in zip(every, advised, strict=True) if own == advice and e.condition != "parallel"
        ]
        gains = list(_gains_from_text(given, every))
        mismatched = sum(each.mismatched for each in given)
        return AdviceRecord(given=len(given), mismatched=mismatched, enlarged=len(gains), gain=median(gains))

    values = {name: [getattr(each.figures, name) for each in every] for name in RANGES}
    # Text that is cleaner than any here is no cause for doubt.
    values["usable"].append(1)
    values["wrong_script_rate"].append(0)
    return Forecast(
        working=WORKING.fit(every),
        mismatch=MISMATCH.fit(every),
        corpora=len({corpus for each in every for corpus in each.corpora}),
        languages=sorted({language for each in every for language in each.languages}),
        ranges={name: (min(own), max(own)) for name, own in values.items()},
        separation={name: separation(conditions) for name, conditions in _SUBSETS.items()},
        verdicts={verdict: verdict_record(verdict) for verdict in get_args(Verdict)},
        advice={advice: advice_record(advice) for advice in get_args(Advice)},
    )


def _separation(some: Sequence[Combination], chances: list[float], by_size: list[float]) -> Separation:
    worked, sources = np.array([each.worked for each in some]), np.array([each.corpora[0] for each in some])
    # Combinations from one corpus are not independent, so it is source corpora that are drawn again.
    groups, rng = [np.flatnonzero(sources == name) for name in np.unique(sources)], np.random.default_rng(0)
    draws = (
        np.concatenate([groups[n] for n in rng.integers(len(groups), size=len(groups))])
        for _ in range(_RESAMPLES)
    )
    resampled = [auc(np.take(chances, rows), worked[rows]) for rows in draws if 0 < worked[rows].mean() < 1]
    low, high = np.quantile(resampled, [0.025, 0.975])
    # Pooling the fits of several folds harms a weak model, so size also gets to rank with no fit at all.
    size_auc = max(auc(by_size, worked), auc([each.figures.fewer_tokens for each in some], worked))
    return Separation(
        combinations=len(some),
        worked=worked.sum(),
        auc=auc(chances, worked),
        interval=(low, high),
        size_auc=size_auc,
    )


def _gains_from_text(some: Sequence[Combination], every: Sequence[Combination]) -> Iterator[float]:
    """Points of BLI for each doubling of the smaller side, up to the next size of the same cell."""
    for each in some:
        tokens = each.figures.fewer_tokens
        larger = [
            o for o in every if o.label.cell == each.label.cell and o.figures.fewer_tokens >= _TWICE * tokens
        ]
        if larger:
            following = min(larger, key=lambda other: other.figures.fewer_tokens)
            yield (following.label.bli - each.label.bli) / log2(following.figures.fewer_tokens / tokens)
