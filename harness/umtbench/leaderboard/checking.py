"""Checks a submission, and scores it again with the board's own copy of the suite."""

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
from umtbench.common.written import SUBMISSION
from umtbench.leaderboard.checked import BoardSuite, CheckedCell, CheckedSubmission
from umtbench.leaderboard.earlier import EarlierSubmission
from umtbench.leaderboard.submission import (
    KeeperList,
    Submission,
    SubmittedRun,
    check_plain_file,
    data_hashes,
    packed_file,
    read_json,
)
from umtbench.prepare.model import PREPARATION, PreparedCell, TestSet
from umtbench.prepare.preparer import Preparer
from umtbench.results.folder import ResultsFolder
from umtbench.results.outputs import output_limit
from umtbench.results.scorer import Scorer
from umtbench.results.statistics import load_statistics, resample_test
from umtbench.scoring import Scores
from umtbench.scoring.lexicon import score_marks
from umtbench.scoring.metrics import Scoring
from umtbench.scoring.metrics.bleu import BLEU, count_exact_matches
from umtbench.scoring.metrics.chrf import CHRF
from umtbench.scoring.metrics.registry import DEFAULT_METRICS
from umtbench.scoring.statistics import TABLE_COLUMNS, SentenceStatistics, sentence_statistics, split_table
from umtbench.stats.bootstrap import ANY_SEED, Floats, ResampledScores
from umtbench.suite.loader import load_suite
from umtbench.suite.model import Suite
from umtbench.suite.protocol import CellOutline

TOLERANCE = 0.001  # between a claimed score and the board's
SUSPECT_BLEU = 80
SUSPECT_SHARE = 0.25
LONG_TOKENS = 10
_MIN_LONG_SENTENCES = 10
_COLUMNS = sum(TABLE_COLUMNS.values())


class SubmissionRefused(InputError):
    """The submission is faulty. Errors of the board or of the machine raise other exceptions."""


@dataclass(frozen=True)
class BoardCell:
    """A cell as the board itself prepared it, with the scores of copying the source."""

    data: PreparedCell
    scoring: Scoring
    floor: Scores
    floor_bleu: ResampledScores

    @property
    def test(self) -> TestSet:
        return self.data.tests["test"][0]


class SubmissionChecker(ExitStack):
    """Use the checker in a `with` block, which closes the preparers that the checker opens."""

    def __init__(self, suites: Sequence[str], folder: ResultsFolder, keeper: KeeperList) -> None:
        super().__init__()
        self._folder, self._keeper, self._scorer = folder, keeper, Scorer(folder)
        self._suites = {load_suite(suite).suite.name: suite for suite in suites}
        self._suite, self._cell = cache(self._load_suite), cache(self._prepare_cell)
        self.credits: dict[str, str] = {}

    def _load_suite(self, name: str, tier: str) -> tuple[Suite, BoardSuite, Preparer]:
        if name not in self._suites:
            raise InputError(f"it ran the suite '{name}', and this board takes {', '.join(self._suites)}")
        suite = load_suite(self._suites[name], tier).suite
        outline = BoardSuite([CellOutline.of(cell, suite) for cell in suite.cells], suite.baselines)
        return suite, outline, self.enter_context(Preparer(suite, self._folder.store, self._folder.cells))

    def _prepare_cell(self, name: str, tier: str, cell_id: str) -> BoardCell:
        suite, _, preparer = self._suite(name, tier)
        cell = next(cell for cell in suite.cells if cell.id == cell_id)
        data, store = preparer.prepare(cell), self._folder.store
        test = data.tests["test"][0]
        source, *references = map(store.read, (test.source, *test.references))
        scoring = suite.scoring(cell, references)
        floor_bleu = resample_test(
            BLEU, {0: {BLEU: sentence_statistics(BLEU, source, references, scoring)}}, test, store
        )
        assert floor_bleu
        self.credits |= data.credits
        return BoardCell(
            data, scoring, self._scorer.translations(test.source, test, scoring).scores, floor_bleu
        )

    def check(self, folder: Path) -> CheckedSubmission | EarlierSubmission:
        try:
            submission, by_keeper = self._read(folder)
            suite = self._suite(submission.suite, submission.tier)[1]
        except InputError as error:
            raise SubmissionRefused(str(error)) from None
        expected = suite.cells_for(submission)
        # The data is prepared outside the `try` blocks, because a failed download must not cause a refusal.
        if submission.preparation < PREPARATION and not self._has_current_text(submission, expected):
            return EarlierSubmission(folder.name, submission, by_keeper)
        for name in submission.cells:
            if name not in expected:
                kind = "supervised" if submission.system.supervision == "bitext" else "unsupervised"
                raise SubmissionRefused(unknown(f"{kind} cell", name, expected))
        checked, flags = {}, []
        for name in sorted(submission.cells, key=expected.index):
            cell = self._cell(submission.suite, submission.tier, name)
            try:
                checked[name], cell_flags = _CellChecker(
                    self._folder, self._scorer, folder, submission, cell
                ).check(name)
            except InputError as error:
                raise SubmissionRefused(f"{name}: {error}") from None
            flags += cell_flags
        return CheckedSubmission(folder.name, submission, by_keeper, suite, checked, flags)

    def _has_current_text(self, submission: Submission, expected: Sequence[str]) -> bool:
        return all(
            name in expected
            and cell.data == data_hashes(self._cell(submission.suite, submission.tier, name).data)
            for name, cell in submission.cells.items()
        )

    def _read(self, folder: Path) -> tuple[Submission, bool]:
        """Return the submission, and whether the keeper ran it."""
        data = read_json(folder / SUBMISSION)
        submission = parse(Submission, data, folder / SUBMISSION)
        listed_hash = self._keeper.entries.get(folder.name)
        if listed_hash not in (None, digest.of_values(data)):
            raise InputError(f"{SUBMISSION} has changed since the board's keeper made it")
        if submission.statistics and not listed_hash:
            raise InputError(
                "it has no outputs, and only the keeper may leave them out; submit without keeper=true"
            )
        return submission, bool(listed_hash)


@dataclass(frozen=True)
class _CellChecker:
    results: ResultsFolder
    scorer: Scorer
    folder: Path
    submission: Submission
    cell: BoardCell

    def check(self, name: str) -> tuple[CheckedCell, list[str]]:
        """Return the cell's scores, and any signs that its outputs were copied from the references."""
        submitted, test = self.submission.cells[name], self.cell.test
        if differences := _hash_differences(submitted.data, self.cell.data):
            raise InputError(f"it ran on other data than the board's: {differences[0]}")
        by_seed: dict[int, SentenceStatistics] = {}
        failures, bli_scores, flags = {}, [], []
        for seed, run in sorted(submitted.runs.items()):
            if run.output is None:
                failures[seed] = str(run.failure)
                # These statistics give a BLEU and a chrF of 0.
                zeros = split_table(np.zeros((test.source.lines, _COLUMNS)))
                by_seed[seed] = {metric: zeros[metric] for metric in (BLEU, CHRF)}
                continue
            by_seed[seed], bli = self._statistics(run.output), self._bli(run.lexicon)
            # An earlier release scored by other rules, such as without normalising. The board's scores count.
            if self.submission.preparation >= PREPARATION or self.submission.statistics:
                _check_claimed_scores(run, seed, by_seed[seed], bli)
            if bli is not None:
                bli_scores.append(bli)
            if signs := _signs_of_copying(by_seed[seed][BLEU]):
                flags.append(f"{name}, seed {seed}: {', and '.join(signs)}")
        if submitted.same_for_any_seed:
            by_seed = {ANY_SEED: by_seed.popitem()[1]}
            failures = {ANY_SEED: failures.popitem()[1]} if failures else {}
        store, cell = self.results.store, self.cell
        checked = CheckedCell(
            test=test.name,
            floor=cell.floor,
            floor_bleu=cell.floor_bleu,
            by_metric={
                m: scores for m in DEFAULT_METRICS if (scores := resample_test(m, by_seed, test, store))
            },
            failures=failures,
            bli_scores=bli_scores,
            teachable=cell.data.teachable.get("test"),
            warnings=cell.data.warnings,
        )
        return checked, flags

    def _read_lines(self, name: str, source: Text) -> list[str]:
        path = check_plain_file(self.folder / packed_file(name, statistics=self.submission.statistics))
        lines, remaining = [], output_limit(self.results.store.path(source).stat().st_size)
        for line in islice(iter_lines(path), source.lines + 1):
            lines.append(line)
            remaining -= len(line)
            if remaining < 0:
                raise InputError(f"{path} is larger than any output of a job may be")
        if len(lines) != source.lines:
            raise InputError(f"{path} needs exactly {source.lines:,} lines")
        if self.submission.statistics and digest.of_lines(lines) != name:
            raise InputError(f"{path} has changed since the board's keeper made it")
        return lines

    def _statistics(self, name: str) -> SentenceStatistics:
        lines = self._read_lines(name, self.cell.test.source)
        if self.submission.statistics:
            return split_table(np.loadtxt(lines, ndmin=2, usecols=range(_COLUMNS)))
        measured = self.scorer.measure(self.results.store.add(lines), self.cell.test, self.cell.scoring)
        return load_statistics(self.results, measured)

    def _bli(self, name: str | None) -> float | None:
        dictionary = self.cell.data.dictionaries.get("test")
        if name is None or dictionary is None:
            return None
        lines = self._read_lines(name, dictionary.words)
        if self.submission.statistics:
            return score_marks(list(map(int, lines))).bli
        return self.scorer.lexicon(self.results.store.add(lines), dictionary, self.cell.scoring).bli


def _hash_differences(submitted: dict[str, str], data: PreparedCell) -> list[str]:
    expected = data_hashes(data)
    return [
        f"the hash of '{text}' is {submitted.get(text)}, not {expected.get(text)}"
        for text in expected | submitted
        if submitted.get(text) != expected.get(text)
    ]


def _check_claimed_scores(
    run: SubmittedRun, seed: int, statistics: SentenceStatistics, bli: float | None
) -> None:
    computed = {metric.name: metric.corpus_score(rows) for metric, rows in statistics.items()}
    computed["bli"] = np.nan if bli is None else bli
    for metric, claimed in run.scores or ():
        # Another release may have computed a TER that this release cannot. The board then shows no TER.
        if metric == "ter" and np.isnan(computed[metric]):
            continue
        if claimed is not None and not abs(claimed - computed[metric]) <= TOLERANCE:
            actual = "none" if np.isnan(computed[metric]) else f"{computed[metric]:.3f}"
            raise InputError(f"seed {seed} claims a {metric} of {claimed:.3f}, but its files give {actual}")


def _signs_of_copying(statistics: Floats) -> list[str]:
    bleu, (same, long) = BLEU.corpus_score(statistics), count_exact_matches(statistics, LONG_TOKENS)
    signs = [f"BLEU is {bleu:.1f}"] if bleu >= SUSPECT_BLEU else []
    if long >= _MIN_LONG_SENTENCES and same > SUSPECT_SHARE * long:
        signs.append(f"{same:,} of {long:,} long sentences equal a reference")
    return signs
