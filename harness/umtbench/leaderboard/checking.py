"""Rescoring a submission against the board's own copy of the suite."""

from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from functools import cache
from itertools import islice
from pathlib import Path

import numpy as np

from umtbench.common import digest
from umtbench.common.config import parse
from umtbench.common.errors import InputError
from umtbench.common.names import unknown
from umtbench.common.store import Text
from umtbench.common.text import iter_lines
from umtbench.leaderboard.ranking import CheckedCell, CheckedSubmission
from umtbench.leaderboard.submission import (
    SUBMISSION,
    Keeper,
    Run,
    Submission,
    data_hashes,
    file_of,
    plain_file,
    read_json,
)
from umtbench.prepare.model import PreparedCell, TestSet
from umtbench.prepare.preparer import Preparer
from umtbench.prepare.rules import CURRENT, EARLIER, Rule
from umtbench.results.folder import ResultsFolder
from umtbench.results.outputs import output_limit
from umtbench.results.rows import test_digest
from umtbench.results.scorer import Scorer
from umtbench.results.statistics import load_statistics
from umtbench.scoring import Scores
from umtbench.scoring.lexicon import score_marks
from umtbench.scoring.metrics import Scoring
from umtbench.scoring.metrics.bleu import BLEU, count_exact_matches
from umtbench.scoring.metrics.chrf import CHRF
from umtbench.scoring.metrics.registry import METRICS
from umtbench.scoring.statistics import FORMAT_1_COLUMNS, SentenceStatistics, resample, split_table
from umtbench.stats.bootstrap import Floats
from umtbench.suite.loader import SuiteFile, load_suite
from umtbench.suite.protocol import runs_cell

TOLERANCE = 0.001
SUSPECT_BLEU = 80
SUSPECT_SHARE = 0.25
LONG_TOKENS = 10
_LEAST_LONG = 10
_WIDTH = sum(FORMAT_1_COLUMNS.values())


class Refused(InputError):
    """A fault of one submission, and not of the board or the machine."""


@dataclass(frozen=True)
class BoardCell:
    data: PreparedCell
    scoring: Scoring
    floor: Scores

    @property
    def test(self) -> TestSet:
        return self.data.tests["test"][0]


class Checker(ExitStack):
    """Use it in a `with` block, which closes the preparers that it opens."""

    def __init__(self, suites: Sequence[str], folder: ResultsFolder, keeper: Keeper) -> None:
        super().__init__()
        self._folder, self._keeper, self._scorer = folder, keeper, Scorer(folder)
        self._suites = {load_suite(suite).suite.name: suite for suite in suites}
        self._suite, self._cell = cache(self._load), cache(self._prepare)
        self.credits: dict[str, str] = {}

    def _load(self, name: str, tier: str, rule: Rule) -> tuple[SuiteFile, Preparer]:
        if name not in self._suites:
            raise InputError(f"it ran the suite '{name}', and this board takes {', '.join(self._suites)}")
        suite = load_suite(self._suites[name], tier)
        return suite, self.enter_context(Preparer(suite.suite, self._folder.store, self._folder.cells, rule))

    def _prepare(self, name: str, tier: str, cell_id: str, rule: Rule) -> BoardCell:
        suite, preparer = self._suite(name, tier, rule)
        cell = next(cell for cell in suite.suite.cells if cell.id == cell_id)
        data, scoring = preparer.prepare(cell), suite.suite.scoring(cell)
        test = data.tests["test"][0]
        floor = self._scorer.translations(test.source, test, scoring).scores
        self.credits |= data.credits
        return BoardCell(data, scoring, floor)

    def check(self, folder: Path) -> CheckedSubmission:
        try:
            submission, by_keeper, wanted = self._read(folder)
        except InputError as error:
            raise Refused(str(error)) from None
        # Outside the blocks that refuse: a download that fails is no fault of the submission.
        rule = self._rule_of(submission)
        cells = self._cells(submission, rule)
        checked, flags = {}, []
        for name in filter(cells.__contains__, wanted):
            check = _CellCheck(self._folder, self._scorer, folder, submission, cells[name])
            try:
                checked[name], own = check.of(name)
            except InputError as error:
                raise Refused(f"{name}: {error}") from None
            flags += own
        return CheckedSubmission(folder.name, submission, by_keeper, wanted, checked, flags, rule.until)

    def _cells(self, submission: Submission, rule: Rule) -> dict[str, BoardCell]:
        return {name: self._cell(submission.suite, submission.tier, name, rule) for name in submission.cells}

    def _rule_of(self, submission: Submission) -> Rule:
        """The newest that gives all its hashes. Or else the nearest, so that a refusal names the cause."""
        differences = {}
        for rule in (CURRENT, *EARLIER):
            differences[rule] = sum(
                len(_differences(submission.cells[name].data, cell.data))
                for name, cell in self._cells(submission, rule).items()
            )
            if not differences[rule]:
                break
        return min(differences, key=differences.__getitem__)

    def _read(self, folder: Path) -> tuple[Submission, bool, list[str]]:
        data = read_json(folder / SUBMISSION)
        submission = parse(Submission, data, folder / SUBMISSION)
        vouched = self._keeper.entries.get(folder.name)
        if vouched not in (None, digest.of_values(data)):
            raise InputError(f"{SUBMISSION} has changed since the board's keeper made it")
        if submission.statistics and not vouched:
            raise InputError(
                "it holds no outputs, which only the keeper may leave out; submit without keeper=true"
            )
        supervised = submission.system.supervision == "bitext"
        cells = self._suite(submission.suite, submission.tier, CURRENT)[0].suite.cells
        wanted = [cell.id for cell in cells if runs_cell(submission.system.supervision, cell.condition)]
        for name in submission.cells:
            if name not in wanted:
                raise InputError(unknown(f"{'' if supervised else 'un'}supervised cell", name, wanted))
        return submission, bool(vouched), wanted


@dataclass(frozen=True)
class _CellCheck:
    results: ResultsFolder
    scorer: Scorer
    folder: Path
    submission: Submission
    cell: BoardCell

    def of(self, name: str) -> tuple[CheckedCell, list[str]]:
        """With the signs that its outputs were made from the references."""
        submitted, test = self.submission.cells[name], self.cell.test
        if differences := _differences(submitted.data, self.cell.data):
            raise InputError(f"it ran on other data than the board's: {differences[0]}")
        by_seed: dict[int, SentenceStatistics] = {}
        failures, blis, flags = {}, [], []
        for seed, run in sorted(submitted.runs.items()):
            if run.output is None:
                failures[seed] = str(run.failure)
                # These statistics give a BLEU and a chrF of 0.
                zeros = split_table(np.zeros((test.source.lines, _WIDTH)), FORMAT_1_COLUMNS)
                by_seed[seed] = {metric: zeros[metric] for metric in (BLEU, CHRF)}
                continue
            by_seed[seed], bli = self._statistics(run.output), self._bli(run.lexicon)
            _compare(run, seed, by_seed[seed], bli)
            blis += [] if bli is None else [bli]
            flags += [f"{name}, seed {seed}: {flag}" for flag in _flags(by_seed[seed][BLEU])]
        by_metric = {m: scores for m in METRICS if (scores := resample(m, by_seed, test_digest(test)))}
        return CheckedCell(self.cell.floor, by_metric, failures, blis), flags

    def _lines(self, name: str, source: Text) -> list[str]:
        path = plain_file(self.folder / file_of(name, statistics=self.submission.statistics))
        lines, room = [], output_limit(self.results.store.path(source).stat().st_size)
        for line in islice(iter_lines(path), source.lines + 1):
            lines.append(line)
            if (room := room - len(line)) < 0:
                raise InputError(f"{path} is larger than any output of a job may be")
        if len(lines) != source.lines:
            raise InputError(f"{path} needs exactly {source.lines:,} lines")
        if self.submission.statistics and digest.of_lines(lines) != name:
            raise InputError(f"{path} has changed since the board's keeper made it")
        return lines

    def _statistics(self, name: str) -> SentenceStatistics:
        lines = self._lines(name, self.cell.test.source)
        if self.submission.statistics:
            return split_table(np.loadtxt(lines, ndmin=2, usecols=range(_WIDTH)), FORMAT_1_COLUMNS)
        measured = self.scorer.measure(self.results.store.add(lines), self.cell.test, self.cell.scoring)
        return load_statistics(self.results, measured)

    def _bli(self, name: str | None) -> float | None:
        dictionary = self.cell.data.dictionaries.get("test")
        if name is None or dictionary is None:
            return None
        lines = self._lines(name, dictionary.words)
        if self.submission.statistics:
            return score_marks(list(map(int, lines))).bli
        return self.scorer.lexicon(self.results.store.add(lines), dictionary).bli


def _differences(theirs: dict[str, str], data: PreparedCell) -> list[str]:
    ours = data_hashes(data)
    return [
        f"the hash of '{text}' is {theirs.get(text)}, not {ours.get(text)}"
        for text in ours | theirs
        if theirs.get(text) != ours.get(text)
    ]


def _compare(run: Run, seed: int, statistics: SentenceStatistics, bli: float | None) -> None:
    found = {metric.name: metric.corpus_score(rows) for metric, rows in statistics.items()}
    found["bli"] = np.nan if bli is None else bli
    for metric, claimed in run.scores or ():
        # Another version may give a TER where this one leaves it out. The board then shows none.
        if metric == "ter" and np.isnan(found[metric]):
            continue
        if claimed is not None and not abs(claimed - found[metric]) <= TOLERANCE:
            given = "none" if np.isnan(found[metric]) else f"{found[metric]:.3f}"
            raise InputError(f"seed {seed} claims a {metric} of {claimed:.3f}, but its files give {given}")


def _flags(statistics: Floats) -> list[str]:
    bleu, (same, long) = BLEU.corpus_score(statistics), count_exact_matches(statistics, LONG_TOKENS)
    signs = [f"BLEU is {bleu:.1f}"] if bleu >= SUSPECT_BLEU else []
    if long >= _LEAST_LONG and same > SUSPECT_SHARE * long:
        signs.append(f"{same:,} of {long:,} long sentences equal a reference")
    return [", and ".join(signs)] if signs else []
