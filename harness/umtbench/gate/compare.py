"""Two results folders in, a verdict out. Nothing is written."""

from collections.abc import Iterator, Sequence

from umtbench.gate.outputs import read_runs
from umtbench.gate.rule import CellComparison, Judgement, judge
from umtbench.gate.selection import Match, Results, find_matches, scored, signature
from umtbench.gate.settings import GateSettings
from umtbench.gate.verdict import REGRESSIONS, CellVerdict, Outcome, SeedScore, Verdict
from umtbench.results.folder import ResultsFolder
from umtbench.stats.noise import Runs


def run_gate(settings: GateSettings) -> Verdict:
    """Compare the folders cell by cell. Raises InputError if they are not comparable."""
    matches = find_matches(settings)
    before, after = (ResultsFolder.open(root).store for root in (settings.baseline, settings.candidate))
    runs = [(read_runs(match.baseline, before), read_runs(match.candidate, after)) for match in matches]
    contests = {i: CellComparison(old, new) for i, (old, new) in enumerate(runs) if old and new}
    judged = dict(zip(contests, judge([*contests.values()], settings.margin), strict=True))

    cells = []
    for i, (match, (old, new)) in enumerate(zip(matches, runs, strict=True)):
        job, figures = match.job, {}
        if contest := contests.get(i):
            change, error = 0 - contest.loss.size, contest.loss.error
            figures = {"change": change, "low": max(-100, change - error), "high": min(100, change + error)}
            figures["p_value"] = judged[i].p_value
        outcome, reason = _fault(match) or (judged[i].outcome, _reason(contests[i], judged[i]))
        cells.append(
            CellVerdict(
                system=job.system.title,
                cell=job.cell.id,
                test=job.tests[0].name,
                outcome=outcome,
                regression=outcome in REGRESSIONS or (settings.strict and outcome == "unclear"),
                reason=reason,
                baseline=_scores(old),
                candidate=_scores(new),
                floor_bleu=job.floors[job.tests[0].name].bleu,
                bleu_signature=signature(job),
                **figures,
            )
        )
    job = matches[0].job
    return Verdict(
        suite=job.suite,
        tier=job.tier,
        split=job.split,
        baseline_systems=sorted({r.job.system.title for match in matches for r in match.baseline}),
        candidate_systems=sorted({r.job.system.title for match in matches for r in match.candidate}),
        margin=settings.margin,
        cells=cells,
        notes=[*_notes(matches, cells)],
    )


def _scores(runs: Runs | None) -> list[SeedScore]:
    seeds = zip(runs.seeds.tolist(), runs.bleu.tolist(), runs.collapsed.tolist(), strict=True) if runs else []
    return [SeedScore(seed=seed, bleu=bleu, below_floor=collapsed) for seed, bleu, collapsed in seeds]


def _failures(results: Results) -> dict[int, str]:
    return {
        result.job.seed: f"seed {result.job.seed} {failure.status} at {failure.step}: {failure.cause}"
        for result in results
        if result.outcome and (failure := result.outcome.failure)
    }


def _fault(match: Match) -> tuple[Outcome, str] | None:
    """The outcome of a cell that its scores do not decide."""
    old, new = _failures(match.baseline), _failures(match.candidate)
    pending = sum(result.status == "pending" for result in match.candidate)
    if not match.candidate:
        return "missing", "the candidate has no job on this cell"
    # A system that already crashed on one seed in three may crash on another seed in three.
    more_often = len(new) / len(match.candidate) > len(old) / max(1, len(match.baseline))
    if fresh := [cause for seed, cause in new.items() if seed not in old and more_often]:
        return "failed", f"{len(new)} of {len(match.candidate)} jobs failed, against {len(old)}; {fresh[0]}"
    if pending:
        return "pending", f"{pending} of {len(match.candidate)} jobs never finished; repeat `bench run`"
    if not match.baseline:
        return "new", "the baseline has no job on this cell"
    if not scored(match.candidate):
        cause = next(iter(new.values()), "the candidate has only lexicon reruns")
        return ("failed" if new else "missing") if scored(match.baseline) else "still-failing", cause
    if not scored(match.baseline):
        return "fixed", "the baseline has no score on this cell"
    return None


def _reason(contest: CellComparison, judgement: Judgement) -> str:
    before, after = (f"{r.collapsed.sum()} of {len(r)}" for r in (contest.baseline, contest.candidate))
    collapses = f"{after} seeds are no better than copying the source, against {before} in the baseline"
    if judgement.outcome == "collapse":
        return collapses
    if judgement.outcome == "ok":
        return ""
    loss = contest.tested.loss
    reason = f"BLEU {'fell' if loss.size > 0 else 'rose'} by {abs(loss.size):.2f}"
    if abs(loss.size) < 0.005:
        reason = "BLEU is unchanged"
    if contest.working:
        reason += " among the working seeds"
    if contest.mixed:
        reason += f"; {collapses}"
    if judgement.outcome == "unclear":
        remedy = "more seeds" if contest.mixed or loss.p_sentences < loss.p / 2 else "a larger test set"
        reason += f". Chance could explain that; try {remedy}"
    return reason


def _notes(matches: Sequence[Match], cells: Sequence[CellVerdict]) -> Iterator[str]:
    """What a reader should know before trusting the verdict."""
    seeds = [sorted((len(c.baseline), len(c.candidate))) for c in cells if c.change is not None]
    if single := sum(most == 1 for _, most in seeds):
        yield (
            f"With one seed a side{_share(single, cells)}, training noise is not covered: the test covers "
            "only the choice of sentences, so an unlucky seed can fail it. Run both sides with seeds=3."
        )
    if lopsided := sum(fewest == 1 < most for fewest, most in seeds):
        yield (
            f"With one seed on one side{_share(lopsided, cells)}, that side's training noise is not "
            "covered, but taken to equal the other's. Run both sides with seeds=3."
        )
    if flaky := sum(
        bool(_failures(match.candidate)) and cell.change is not None and cell.outcome != "failed"
        for match, cell in zip(matches, cells, strict=True)
    ):
        yield f"Some seeds fail on both sides{_share(flaky, cells)}. The others were compared."
    tracks = {(m.baseline[0].job.system.track, m.job.system.track) for m in matches if m.baseline}
    for before, after in sorted(pair for pair in tracks if pair[0] != pair[1]):
        yield f"The two are on different tracks: the baseline is {before}, and the candidate {after}."
    for side in ("baseline", "candidate"):
        results: Results = [result for match in matches for result in getattr(match, side)]
        systems = [result.job.system for result in results]
        if len({(s.title, s.code, str(s.params)) for s in systems}) > len({s.title for s in systems}):
            yield f"The {side}'s cells ran with different code or parameters, so some may be out of date."
        for title, warning in sorted({(r.job.system.title, w) for r in results for w in r.folder_warnings}):
            yield f"The {side}'s {title}: {warning}."
        if any(
            result.outcome and not result.outcome.failure and not result.outcome.stands for result in results
        ):
            yield f"The {side}'s code was edited while it ran."


def _share(count: int, cells: Sequence[CellVerdict]) -> str:
    return "" if count == len(cells) else f" in {count} of {len(cells)} cells"
