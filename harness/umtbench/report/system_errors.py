"""The error analysis on a system's page: its figures, why it differs from another, and its lexicons."""

from collections import defaultdict
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import chain

from umtbench.analysis.runs import CellRuns, SystemRuns
from umtbench.analysis.stored_outputs import StoredOutputs
from umtbench.common.errors import InputError
from umtbench.common.parallel import parallel_map
from umtbench.error_analysis.analyser import Examples, Explanation, Outputs
from umtbench.error_analysis.figures import Figures
from umtbench.error_analysis.lexicons import CellLexicons
from umtbench.html.error_tables import breakdowns, overview_table
from umtbench.html.explanations import ExplanationView, view_explanation
from umtbench.html.grid import Grid, Label
from umtbench.html.lexicon_browser import LexiconBrowser, lexicon_browser
from umtbench.html.site import RenderedTable
from umtbench.report.section import ReportSection
from umtbench.report.signatures import with_signatures
from umtbench.results.statistics import read_statistics
from umtbench.scoring.metrics import Metric
from umtbench.scoring.metrics.bleu import BLEU
from umtbench.scoring.metrics.chrf import CHRF
from umtbench.scoring.statistics import SentenceStatistics, sentence_statistics

# Every run writes the report, so these bound its time. `bench compare` has neither limit.
MAX_OUTPUTS = 150
MAX_TRAINING_TOKENS = 30_000_000


@dataclass
class SystemErrors:
    tables: list[RenderedTable] = field(default_factory=list)
    explanations: list[tuple[CellRuns, ExplanationView]] = field(default_factory=list)
    lexicons: LexiconBrowser | None = None
    is_partial: bool = False
    """True if a limit or a lost text left out a cell."""


@dataclass
class _CellErrors:
    """What is known of one system on one cell. A lost text leaves the later fields empty."""

    figures: Figures | None = None
    explained: tuple[Explanation, Examples, bool] | None = None
    """The last is True if the words' frequencies are those of the training text."""
    lexicons: CellLexicons | None = None


class ErrorSections:
    """Analyses the first systems, until MAX_OUTPUTS have been analysed."""

    def __init__(self, section: ReportSection) -> None:
        self._section, self._analysis = section, section.analysis
        self._stored = StoredOutputs(section.analysis.folder)
        self._outputs: dict[tuple[str, CellRuns, str, Metric], Outputs] = {}
        self._metrics: dict[SystemRuns, Metric] = {}
        """The metric of each system that is analysed."""
        analysed, by_name = 0, defaultdict[str, list[tuple[SystemRuns, CellRuns]]](list)
        for runs in self._analysis.systems:
            if analysed >= MAX_OUTPUTS:
                break
            scored = [cell for cell in runs.cells.values() if cell.scored]
            analysed += sum(len(cell.scored) for cell in scored)
            self._metrics[runs] = self._metric([(cell, cell.test) for cell in scored])
            for name, cell in runs.cells.items():
                if max(cell.job.data.training[side].tokens for side in ("src", "trg")) <= MAX_TRAINING_TOKENS:
                    by_name[name].append((runs, cell))
        # The systems on one cell share much of the work, so one process takes them all.
        groups, metrics = list(by_name.values()), [*self._analysis.metrics, BLEU, CHRF]
        found = parallel_map(lambda group: [self._analyse(*pair) for pair in group], groups, metrics)
        self._cells = dict(zip((cell for _, cell in chain(*groups)), chain(*found), strict=True))

    def of(self, runs: SystemRuns) -> SystemErrors:
        section, owner = self._section, (self._section.prefix, runs.title)
        scored = [cell for cell in runs.cells.values() if cell.scored]
        if runs not in self._metrics:
            return SystemErrors(is_partial=bool(scored))
        metric, errors = self._metrics[runs], SystemErrors()
        rows: list[tuple[Label, Figures]] = []
        signatures, lexicons = [], []
        for cell in runs.cells.values():
            found = self._cells.get(cell, _CellErrors())
            if found.figures:
                rows.append((section.cell_link(cell.job.cell.id), found.figures))
                signatures.append(cell.signature)
            if found.explained:
                explanation, examples, has_training = found.explained
                table = self._without_exports(cell)
                view = view_explanation(explanation, examples, table, has_training=has_training)
                errors.explanations.append((cell, view))
            if found.lexicons:
                lexicons.append(found.lexicons)
        for part in breakdowns(metric, not self._analysis.comparable.is_test_only) if rows else ():
            grid = overview_table(part, "Cell", rows)
            if part.field == "by_length":
                grid = with_signatures(self._analysis.comparable, grid, signatures)
            errors.tables.append(section.site.table(grid, *owner))
        errors.lexicons = lexicon_browser(section.site, lexicons, *owner)
        errors.is_partial = len(rows) < len(scored)
        return errors

    def _analyse(self, runs: SystemRuns, cell: CellRuns) -> _CellErrors:
        errors, metric = _CellErrors(), self._metrics[runs]
        with suppress(InputError):
            if cell.scored:
                outputs = self._read(runs.title, cell, cell.test, metric)
                errors.figures = self._stored.analyser(cell.job).figures(outputs, metric)
                errors.explained = self._explain(runs, cell)
            if not runs.supervised:
                errors.lexicons = self._stored.lexicons({runs.title: cell})
        return errors

    def _explain(self, runs: SystemRuns, cell: CellRuns) -> tuple[Explanation, Examples, bool] | None:
        """Compare with the ceiling, or else with the best other system, or else with the floor."""
        if runs.system.baseline or cell.has_failed_run:
            return None
        analyser = self._stored.analyser(cell.job)
        if other := self._counterpart(runs, cell):
            metric = self._metric([(cell, cell.test), (other[1], cell.test)])
            theirs = self._read(other[0].title, other[1], cell.test, metric)
        else:
            test, metric = analyser.test, BLEU
            source = list(test.source or ())
            statistics: SentenceStatistics = {
                m: sentence_statistics(m, source, test.references, test.scoring) for m in (BLEU, CHRF)
            }
            theirs = Outputs("a copy of the source", {0: source}, {0: statistics})
        ours = self._read(runs.title, cell, cell.test, metric)
        if (explanation := analyser.explain(ours, theirs, metric)) is None:
            return None
        return explanation, analyser.examples(ours, theirs, metric), analyser.test.training is not None

    def _counterpart(self, runs: SystemRuns, cell: CellRuns) -> tuple[SystemRuns, CellRuns] | None:
        analysis = self._analysis
        ceiling = None if runs.supervised else analysis.ceiling_of(cell.job, runs.system.pretraining)
        if ceiling and ceiling[1].has_scores(BLEU, cell.test) and not ceiling[1].has_failed_run:
            return ceiling
        peers = [
            (other, theirs)
            for other in analysis.systems
            if other is not runs and other.system.track == runs.system.track
            if (theirs := other.cells.get(cell.job.cell.id)) and theirs.scored and not theirs.has_failed_run
        ]
        return max(peers, key=lambda peer: peer[1].mean_bleu or 0, default=None)

    def _metric(self, cells: list[tuple[CellRuns, str]]) -> Metric:
        headline = self._analysis.headline
        return headline if all(cell.has_scores(headline, test) for cell, test in cells) else BLEU

    def _read(self, name: str, cell: CellRuns, test: str, metric: Metric) -> Outputs:
        folder, metrics, key = self._analysis.folder, [*{metric, CHRF}], (name, cell, test, metric)
        if key not in self._outputs:
            self._outputs[key] = self._stored.outputs(
                name, cell, test, lambda job, final: read_statistics(folder, job, final, metrics)
            )
        return self._outputs[key]

    def _without_exports(self, cell: CellRuns) -> Callable[[Grid], RenderedTable]:
        return lambda grid: RenderedTable(
            grid, self._section.site.name(cell.job.cell.id, grid.title, "of a pair"), {}
        )
