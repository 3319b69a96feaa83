"""Whether pretraining rescues the cells where unsupervised MT fails. Marchisio et al. (2020) left it open."""

from dataclasses import dataclass, field
from enum import StrEnum

from umtbench.analysis.equal_text import too_little_text
from umtbench.analysis.gap import Interval
from umtbench.analysis.grades import MIN_GAIN, CellFigures, show_beside, show_gain
from umtbench.analysis.questions import DOMAINS, LOW_RESOURCE, Cells
from umtbench.analysis.runs import CellRuns, SystemRuns
from umtbench.analysis.suite_analysis import SuiteAnalysis
from umtbench.analysis.verdicts import NO_TEXT, gather_evidence
from umtbench.stats.bootstrap import ROUNDING
from umtbench.stats.significance import ScoreDifference, holm, is_significant, show_p_value
from umtbench.suite.protocol import CellOutline

PRETRAINING_RULE = (
    "In each cell, the pretrained system is compared with the best unsupervised system without pretraining. "
    "It helps if it is significantly better, and clearly above the floor. It rescues the cell if, besides, "
    f"the cell counts and every system without pretraining clearly gains under {MIN_GAIN:g} BLEU."
)
_NO_CAUSE = "so the domains may not be why it fails"


class Effect(StrEnum):
    """What a pretrained system does in one cell."""

    RESCUES = "rescues"
    HELPS = "helps"
    """The cell counts, but it does not clearly fail without pretraining."""
    STILL_FAILS = "helps but still fails"
    NO_CLEAR_HELP = "does not clearly help"
    WORSE = "is worse"
    NOT_COMPARED = "not compared"


@dataclass(frozen=True)
class CellEffect:
    cell: str
    effect: Effect
    figures: str
    """The figures, or the reason why the cell was not compared."""
    caveats: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class _Scored:
    """A system's result on a cell in which all its full runs have ended, and at least one has a score."""

    runs: SystemRuns
    cell: CellRuns
    figures: CellFigures
    gain: Interval


@dataclass(frozen=True)
class _Comparison:
    own: _Scored
    best: _Scored
    lead: ScoreDifference
    all_others_fail: bool
    without_score: list[str]
    """The systems without pretraining whose jobs all failed."""


class _NotComparedError(Exception):
    """The message is the reason."""


def cells_by_question(cells: Cells) -> dict[str, list[CellOutline]]:
    """The cells that answer each of the two questions. A question that has none is left out."""
    unlike = [cell for cell in cells if cell.condition == "different-domain" and not cell.low_resource]
    questions = {
        "Does pretraining rescue unlike domains?": unlike,
        "Does pretraining rescue low-resource pairs?": LOW_RESOURCE.cells(cells),
    }
    return {question: chosen for question, chosen in questions.items() if chosen}


def pretrained_systems(analysis: SuiteAnalysis) -> list[SystemRuns]:
    return [runs for runs in analysis.systems if not runs.supervised and runs.system.pretraining != "none"]


def systems_without_pretraining(analysis: SuiteAnalysis) -> list[SystemRuns]:
    learners = [runs for runs in analysis.systems if runs.system.reads_text and not runs.supervised]
    return [runs for runs in learners if runs.system.pretraining == "none"]


def effects_of_pretraining(analysis: SuiteAnalysis, runs: SystemRuns, cells: Cells) -> list[CellEffect]:
    """Judge a pretrained system on one question's cells. The p-values are corrected over those cells."""
    comparisons, effects = {}, {}
    for cell in cells:
        try:
            comparisons[cell.id] = _compare(analysis, runs, cell.id)
        except _NotComparedError as reason:
            effects[cell.id] = CellEffect(cell.id, Effect.NOT_COMPARED, str(reason))
    p_values = holm([comparison.lead.p_two_sided for comparison in comparisons.values()])
    for (name, comparison), p_value in zip(comparisons.items(), p_values, strict=True):
        figures, caveats = _describe(comparison, p_value), _caveats(analysis, comparison)
        effects[name] = CellEffect(name, _effect(comparison, p_value), figures, caveats)
    return [effects[cell.id] for cell in cells]


def _compare(analysis: SuiteAnalysis, runs: SystemRuns, name: str) -> _Comparison:
    """A job that failed shows nothing about a method, so it never counts for or against pretraining."""
    rivals = [other for other in systems_without_pretraining(analysis) if _has_run(other, name)]
    if not runs.system.reads_text:
        raise _NotComparedError(NO_TEXT)
    if not _has_run(runs, name):
        raise _NotComparedError(f"run {runs.title} on this cell")
    if not rivals:
        raise _NotComparedError("run a system without pretraining on this cell")
    own, results = _scored(analysis, runs, name), {other: _scored(analysis, other, name) for other in rivals}
    others = [result for result in results.values() if result]
    best = max(others, key=lambda other: other.gain.value, default=None)
    if own is None or own.cell.has_failed_run:
        raise _NotComparedError(f"a run of {runs.title} failed")
    if best is None or best.cell.has_failed_run:
        raise _NotComparedError(f"a run of {(best.runs if best else rivals[0]).title} failed")
    first, second = (analysis.bleu(one.cell, one.cell.test) for one in (own, best))
    assert first
    assert second
    return _Comparison(
        own,
        best,
        ScoreDifference.between(first, second),
        all_others_fail=all(other.gain.high < MIN_GAIN for other in others),
        without_score=[other.title for other, result in results.items() if result is None],
    )


def _has_run(runs: SystemRuns, name: str) -> bool:
    return name in runs.cells and bool(runs.cells[name].full_runs)


def _scored(analysis: SuiteAnalysis, runs: SystemRuns, name: str) -> _Scored | None:
    """Return None if every full run failed."""
    cell = runs.cells[name]
    if not cell.has_ended:
        raise _NotComparedError(f"{runs.title} has not finished")
    if (figures := analysis.figures(cell)) is None:
        raise _NotComparedError(f"a stored text of {runs.title} cannot be read; repeat `bench run`")
    return _Scored(runs, cell, figures, figures.gain) if figures.gain else None


def _effect(comparison: _Comparison, p_value: float) -> Effect:
    own, is_clear = comparison.own, is_significant(p_value)
    if is_clear and comparison.lead.size < 0:
        return Effect.WORSE
    # Copying the source is enough to beat a system that is below the floor.
    if not is_clear or own.gain.low <= ROUNDING:
        return Effect.NO_CLEAR_HELP
    if not own.figures.counts:
        return Effect.STILL_FAILS
    return Effect.RESCUES if comparison.all_others_fail else Effect.HELPS


def _describe(comparison: _Comparison, p_value: float) -> str:
    own, best = comparison.own, comparison.best
    lead = show_beside(comparison.lead.size, 0, sign="+")
    faults = f" ({', '.join(own.figures.faults)})" if own.figures.faults else ""
    return (
        f"{lead} BLEU against {best.runs.title} ({show_p_value(p_value)}); "
        f"gain {show_gain(own.gain)}{faults}, against {show_gain(best.gain)}"
    )


def _caveats(analysis: SuiteAnalysis, comparison: _Comparison) -> list[str]:
    best, job = comparison.best, comparison.best.cell.job
    caveats = [f"{title} is left out where its jobs failed" for title in comparison.without_score]
    if job.cell.low_resource:
        caveats += filter(None, [too_little_text(job)])
    elif not best.figures.counts:
        control = gather_evidence(analysis, best.runs, DOMAINS, job.cell).control_figures
        if control is None or control.gain is None:
            caveats.append(f"{best.runs.title} has no {job.cell.pair} score on one domain, {_NO_CAUSE}")
        elif not control.counts:
            caveats.append(f"{best.runs.title} also fails {job.cell.pair} on one domain, {_NO_CAUSE}")
    varying = [cell for cell in (comparison.own.cell, best.cell) if not cell.is_fixed]
    if varying and all(len(cell.bleus) == 1 for cell in varying):
        caveats.append("with one seed each, the test leaves out the variance between seeds; add seeds=3")
    return caveats
