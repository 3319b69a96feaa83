"""Comparing two results folders to give a verdict. No file is written, unless further seeds are run."""

import math
from collections import defaultdict
from collections.abc import Iterator, Sequence

from umtbench.common.store import TextStore
from umtbench.gate.headline import BySeed, choose_metric, margin_for, score_side, shared_signature
from umtbench.gate.looks import error_share, next_look
from umtbench.gate.rescoring import rescore
from umtbench.gate.rule import CellComparison, Judgement, judge
from umtbench.gate.selection import JobResults, MatchedJobs, find_matches
from umtbench.gate.settings import GateSettings
from umtbench.gate.verdict import (
    REGRESSIONS,
    UNDECIDED,
    CellOutcome,
    CellVerdict,
    GateMetric,
    SeedScore,
    Verdict,
)
from umtbench.results.folder import ResultsFolder
from umtbench.results.model import Job
from umtbench.results.rows import scored_jobs
from umtbench.results.statistics import resample_test
from umtbench.scoring.metrics import Metric
from umtbench.scoring.metrics.bleu import BLEU
from umtbench.settings import MAX_SEEDS


def run_gate(settings: GateSettings) -> Verdict:
    """Compare the folders cell by cell. Raises InputError if they are not comparable."""
    while True:
        matches = find_matches(settings)
        metric = choose_metric(matches, settings)
        verdict = _compare(matches, settings, metric)
        undecided = [m for m, cell in zip(matches, verdict.cells, strict=True) if cell.outcome in UNDECIDED]
        if not _add_seeds(undecided, settings):
            return verdict


def _add_seeds(matches: Sequence[MatchedJobs], settings: GateSettings) -> bool:
    """Bring both sides of each match to its next look. Return False if none has a further look."""
    if not settings.max_seeds:
        return False
    from umtbench.gate.more_seeds import run_more_seeds

    runs: dict[tuple[str, int, str, str], list[Job]] = defaultdict(list)
    for match in matches:
        is_imported = any(side[0].job.system.imported for side in (match.baseline, match.candidate))
        if not is_imported and (seeds := next_look(match.seeds, settings.max_seeds)):
            for side, results in match.varying.items():
                job = results[0].job
                runs[side, seeds, job.system.title, job.command].append(job)
    for (side, seeds, _, _), jobs in runs.items():
        run_more_seeds(getattr(settings, side), jobs, seeds)
    return bool(runs)


def _comparison(
    match: MatchedJobs, metric: Metric, bleus: Sequence[BySeed], scores: Sequence[BySeed], store: TextStore
) -> CellComparison | None:
    """Return None unless both sides have a score. Both are resampled by the candidate's documents."""
    if not all(bleus):
        return None
    test = match.job.tests[0]
    old, new = (resample_test(BLEU, side, test, store) for side in bleus)
    if not (old and new):
        return None
    if metric is BLEU:
        return CellComparison(old, new, match.job.floor.bleu)
    first, second = (resample_test(metric, side, test, store) for side in scores)
    assert first and second
    return CellComparison(
        old, new, match.job.floor.bleu, (first.times(metric.sign), second.times(metric.sign))
    )


def _compare(matches: Sequence[MatchedJobs], settings: GateSettings, metric: Metric) -> Verdict:
    folders = ResultsFolder.open(settings.baseline), ResultsFolder.open(settings.candidate)
    margin, comparisons, scores, signatures = margin_for(metric, settings), {}, [], []
    for i, match in enumerate(matches):
        sides = list(zip((match.baseline, match.candidate), folders, strict=True))
        bleus = [rescore(*side) for side in sides]
        others = [] if metric is BLEU else [score_side(metric, *side) for side in sides]
        scores.append([side.by_seed for side in others] or bleus)
        signatures.append(shared_signature(metric, match.job.cell.id, others))
        if found := _comparison(match, metric, bleus, scores[i], folders[1].store):
            comparisons[i] = found
    # If neither side depends on the seed, there is only one look.
    shares = [
        error_share(matches[i].seeds, settings.max_seeds) if matches[i].varying else 1 for i in comparisons
    ]
    judgements = dict(zip(comparisons, judge([*comparisons.values()], margin, shares), strict=True))

    cells = []
    for i, match in enumerate(matches):
        job, figures = match.job, {}
        if comparison := comparisons.get(i):
            change, width = 0 - metric.sign * comparison.loss.size, comparison.loss.margin
            limit = 100 if metric is BLEU else math.inf
            figures = {
                "change": change,
                "low": max(-limit, change - width),
                "high": min(limit, change + width),
            }
            figures["p_value"] = judgements[i].p_value
        outcome, reason = _outcome_without_scores(match) or _explain(
            comparisons[i], judgements[i], settings, metric
        )
        verdict = CellVerdict(
            system=job.system.title,
            cell=job.cell.id,
            test=job.tests[0].name,
            outcome=outcome,
            regression=outcome in REGRESSIONS or (settings.strict and outcome in UNDECIDED),
            reason=reason,
            baseline=_seed_scores(match.baseline, metric, scores[i][0]),
            candidate=_seed_scores(match.candidate, metric, scores[i][1]),
            floor_bleu=job.floor.bleu,
            bleu_signature=job.floor.bleu_signature,
            signature=job.floor.bleu_signature if metric is BLEU else signatures[i],
            same_for_any_seed=[side for side in ("baseline", "candidate") if side not in match.varying],
            **figures,
        )
        cells.append(verdict)
    job = matches[0].job
    return Verdict(
        suite=job.suite,
        tier=job.tier,
        split=job.split,
        baseline_systems=sorted({r.job.system.title for match in matches for r in match.baseline}),
        candidate_systems=sorted({r.job.system.title for match in matches for r in match.candidate}),
        metric=GateMetric.model_validate(metric, from_attributes=True),
        margin=margin,
        max_seeds=settings.max_seeds,
        cells=cells,
        notes=[*_notes(matches, cells)],
    )


def _seed_scores(results: JobResults, metric: Metric, scores: BySeed) -> list[SeedScore]:
    return [
        SeedScore(
            seed=result.job.seed,
            bleu=final.bleu,
            below_floor=result.below_floor(final),
            score=metric.corpus_score(scores[result.sample][metric]),
        )
        for result, final in scored_jobs(results)
    ]


def _failures(results: JobResults) -> dict[int, str]:
    return {
        result.job.seed: f"seed {result.job.seed} {failure.status} at {failure.step}: {failure.cause}"
        for result in results
        if result.outcome and (failure := result.outcome.failure)
    }


def _outcome_without_scores(match: MatchedJobs) -> tuple[CellOutcome, str] | None:
    """Return the outcome and its reason if a job is missing, pending or failed. Otherwise scores decide."""
    old, new = _failures(match.baseline), _failures(match.candidate)
    old_jobs, new_jobs = (
        sum(len(r.with_same_run) for r in side) for side in (match.baseline, match.candidate)
    )
    pending = sum(result.status == "pending" for result in match.candidate)
    if not match.candidate:
        return "missing", "the candidate has no job on this cell"
    # A system that already crashed on one seed in three may crash on another seed in three.
    fails_more_often = len(new) / new_jobs > len(old) / max(1, old_jobs)
    if new_causes := [cause for seed, cause in new.items() if seed not in old and fails_more_often]:
        return "failed", f"{len(new)} of {new_jobs} jobs failed, against {len(old)}; {new_causes[0]}"
    if pending:
        return "pending", f"{pending} of {new_jobs} jobs never finished; repeat `bench run`"
    if not match.baseline:
        return "new", "the baseline has no job on this cell"
    if not scored_jobs(match.candidate):
        cause = next(iter(new.values()), "the candidate has only lexicon reruns")
        return ("failed" if new else "missing") if scored_jobs(match.baseline) else "still-failing", cause
    if not scored_jobs(match.baseline):
        return "fixed", "the baseline has no score on this cell"
    return None


def _explain(
    comparison: CellComparison, judgement: Judgement, settings: GateSettings, metric: Metric
) -> tuple[CellOutcome, str]:
    if judgement.outcome == "ok":
        return "ok", ""
    before, after = comparison.collapses
    collapses = (
        f"{after} of {len(comparison.candidate)} seeds are no better than copying the source, "
        f"against {before} of {len(comparison.baseline)} in the baseline"
    )
    if judgement.outcome == "collapse":
        return "collapse", collapses
    loss = (comparison.tested or comparison).loss
    size = metric.show(abs(loss.size), 2)
    reason = f"{metric.title} {'fell' if metric.sign * loss.size > 0 else 'rose'} by {size}"
    if not float(size):
        reason = f"{metric.title} is unchanged"
    if comparison.tested not in (None, comparison):
        reason += " among the working seeds"
    if comparison.is_unstable:
        reason += f"; {collapses}"
    if judgement.outcome in UNDECIDED:
        varying = [len(side) for side in (comparison.baseline, comparison.candidate) if not side.is_fixed]
        seeds = max([*varying, settings.max_seeds or 0])
        needs_seeds = comparison.is_unstable or seeds == 1 or loss.p_documents < loss.p_one_sided / 2
        remedy = (
            f"run the gate with max_seeds={min(max(12, 2 * seeds), MAX_SEEDS)}"
            if varying and needs_seeds
            else "use a larger test set"
        )
        reason += f". Chance could explain that; to decide it, {remedy}"
    return judgement.outcome, reason


def _notes(matches: Sequence[MatchedJobs], cells: Sequence[CellVerdict]) -> Iterator[str]:
    """Yield the caveats that a reader should know before trusting the verdict."""
    compared = [match for match, cell in zip(matches, cells, strict=True) if cell.change is not None]
    for side in ("baseline", "candidate"):
        if fixed := sum(side not in match.varying for match in compared):
            yield (
                f"The {side} does not depend on the seed{_in_cells(fixed, cells)}, so all its seeds are one "
                "run, and further seeds would add nothing."
            )
    counts = ([len(scored_jobs(side)) for side in match.varying.values()] for match in compared)
    seeds = [(min(count), max(count)) for count in counts if count]
    if single := sum(most == 1 for _, most in seeds):
        yield (
            f"With one seed a side{_in_cells(single, cells)}, training noise is not covered: the test covers "
            "only the choice of test text, so an unlucky seed can fail it. Run both sides with seeds=3."
        )
    if unequal := sum(fewest == 1 < most for fewest, most in seeds):
        yield (
            f"With one seed on one side{_in_cells(unequal, cells)}, that side's training noise is not "
            "covered, but taken to equal the other's. Run both sides with seeds=3."
        )
    with_failures = [cell for match, cell in zip(matches, cells, strict=True) if _failures(match.candidate)]
    if flaky := sum(cell.change is not None and cell.outcome != "failed" for cell in with_failures):
        yield f"Some seeds fail on both sides{_in_cells(flaky, cells)}. The others were compared."
    tracks = {(m.baseline[0].job.system.track, m.job.system.track) for m in matches if m.baseline}
    for before, after in sorted(pair for pair in tracks if pair[0] != pair[1]):
        yield f"The two are on different tracks: the baseline is {before}, and the candidate {after}."
    if any(result.job.system.imported for match in matches for result in (*match.baseline, *match.candidate)):
        yield "Imported outputs cannot be given more seeds by max_seeds=. Import further seeds instead."
    for side in ("baseline", "candidate"):
        results: JobResults = [result for match in matches for result in getattr(match, side)]
        systems = [result.job.system for result in results]
        if len({(s.title, s.code, str(s.params)) for s in systems}) > len({s.title for s in systems}):
            yield f"The {side}'s cells ran with different code or parameters, so some may be out of date."
        for title, warning in sorted({(r.job.system.title, w) for r in results for w in r.folder_warnings}):
            yield f"The {side}'s {title}: {warning}."
        if any(r.status == "ok" and r.outcome and not r.outcome.is_reusable for r in results):
            yield f"The {side}'s code was edited while it ran."


def _in_cells(count: int, cells: Sequence[CellVerdict]) -> str:
    return "" if count == len(cells) else f" in {count} of {len(cells)} cells"
