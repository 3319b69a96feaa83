"""The error analysis on a system's page: its figures, why it differs from another, and its lexicons."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field

from umtbench.analysis.runs import CellRuns, SystemRuns
from umtbench.analysis.stored_outputs import StoredOutputs
from umtbench.common.errors import InputError
from umtbench.error_analysis.analyser import Outputs
from umtbench.error_analysis.figures import Figures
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


class ErrorSections:
    """Analyses systems in the order in which it is asked, until MAX_OUTPUTS have been analysed."""

    def __init__(self, section: ReportSection) -> None:
        self._section, self._analysis = section, section.analysis
        self._stored = StoredOutputs(section.analysis.folder)
        self._outputs: dict[tuple[str, CellRuns, str, Metric], Outputs] = {}
        self._analysed = 0

    def of(self, runs: SystemRuns) -> SystemErrors:
        section, owner = self._section, (self._section.prefix, runs.title)
        scored = [cell for cell in runs.cells.values() if cell.scored]
        if self._analysed >= MAX_OUTPUTS:
            return SystemErrors(is_partial=bool(scored))
        self._analysed += sum(len(cell.scored) for cell in scored)
        small = [
            c
            for c in runs.cells.values()
            if max(c.job.data.training[s].tokens for s in ("src", "trg")) <= MAX_TRAINING_TOKENS
        ]
        metric, errors = self._metric([(cell, cell.test) for cell in scored]), SystemErrors()
        rows: list[tuple[Label, Figures]] = []
        signatures, lexicons = [], []
        for cell in small:
            with suppress(InputError):
                if cell.scored:
                    outputs = self._read(runs.title, cell, cell.test, metric)
                    rows.append(
                        (
                            section.cell_link(cell.job.cell.id),
                            self._stored.analyser(cell.job).figures(outputs, metric),
                        )
                    )
                    signatures.append(cell.signature)
                    if view := self._explain(runs, cell):
                        errors.explanations.append((cell, view))
                if not runs.supervised and (found := self._stored.lexicons({runs.title: cell})):
                    lexicons.append(found)
        for part in breakdowns(metric, not self._analysis.comparable.is_test_only) if rows else ():
            grid = overview_table(part, "Cell", rows)
            if part.field == "by_length":
                grid = with_signatures(self._analysis.comparable, grid, signatures)
            errors.tables.append(section.site.table(grid, *owner))
        errors.lexicons = lexicon_browser(section.site, lexicons, *owner)
        errors.is_partial = len(rows) < len(scored)
        return errors

    def _explain(self, runs: SystemRuns, cell: CellRuns) -> ExplanationView | None:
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
        examples = analyser.examples(ours, theirs, metric)
        has_training = analyser.test.training is not None
        return view_explanation(explanation, examples, self._without_exports(cell), has_training=has_training)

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
