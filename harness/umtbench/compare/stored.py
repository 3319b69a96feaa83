"""Reads two systems' outputs from a results folder for a comparison."""

from collections.abc import Iterator, Sequence

from umtbench.analysis.runs import CellRuns, SystemRuns, by_system
from umtbench.analysis.stored_outputs import StoredOutputs
from umtbench.common.errors import InputError
from umtbench.compare.inputs import ComparedCell, Inputs
from umtbench.compare.selection import MatchedCell, choose_results, match_cells
from umtbench.compare.settings import CompareSettings
from umtbench.external_metrics.loader import load_metric
from umtbench.results.comparable import ComparableResults
from umtbench.results.current import current_results
from umtbench.results.folder import ResultsFolder
from umtbench.results.metrics import ordered_metrics
from umtbench.results.model import Job, TestResult
from umtbench.results.scorer import Scorer
from umtbench.results.statistics import load_rows, measure_stored, read_statistics
from umtbench.runner.metrics.opening import open_metrics
from umtbench.scoring.metrics import Metric
from umtbench.scoring.metrics.external import ExternalMetric
from umtbench.scoring.statistics import SentenceStatistics
from umtbench.stats.bootstrap import ANY_SEED


def read_stored_inputs(settings: CompareSettings) -> Inputs:
    folder = ResultsFolder.open(settings.out)
    comparable, *systems = choose_results(current_results(folder), settings)
    matches = match_cells(systems[0], systems[1], settings.cells)
    states = {match.name: [_state(side, match.own.test) for side in match.sides] for match in matches}
    usable = [match for match in matches if states[match.name] == ["ok", "ok"]]
    if not usable:
        first = "".join(f" ({name}: {' and '.join(state)})" for name, state in list(states.items())[:1])
        raise InputError(
            f"{systems[0].title} and {systems[1].title} have no cell in which both have scores{first}"
        )
    sides = [(side, match.own.test) for match in usable for side in match.sides if side]
    known = ordered_metrics(comparable.results)
    kept = [metric for metric in known if all(side.has_scores(metric, test) for side, test in sides)]
    named = list(map(load_metric, settings.metrics))
    word = settings.metric or known[0].name
    if word not in {metric.name for metric in (*named, *kept)}:
        # The folder that the results name is not run unasked, since they may be someone else's.
        origins = {m.name: m.description.origin for m in reversed(known) if isinstance(m, ExternalMetric)}
        if word in origins and settings.metric != origins[word]:
            raise InputError(
                f"some of these outputs have no score of the headline metric {word}, or one of another "
                f"version; add metrics={origins[word]} to compute it, or choose another metric="
            )
        named.append(load_metric(word, also_known=origins))
        word = named[-1].name

    with open_metrics(named, folder, settings.for_metrics) as opened:
        metrics = list({metric.name: metric for metric in (*kept, *opened)}.values())
        metrics.sort(key=lambda metric: metric.name != word)
        inputs = Inputs(
            comparable.title, metrics, {runs.title: _origin(runs) for runs in systems}, is_stored=True
        )
        _read_cells(inputs, folder, systems, usable, opened)
    inputs.left_out = {name: state for name, state in states.items() if state != ["ok", "ok"]}
    inputs.notes = list(_notes(comparable, systems, inputs, sides))
    warnings = (
        f"{r.job.system.title}: {w}"
        for side, _ in sides
        for r in side.results
        for w in (*r.job_warnings, *r.outcome_warnings)
    )
    inputs.warnings = list(dict.fromkeys(warnings))
    return inputs


def _read_cells(
    inputs: Inputs,
    folder: ResultsFolder,
    systems: Sequence[SystemRuns],
    matches: Sequence[MatchedCell],
    to_run: Sequence[Metric],
) -> None:
    stored, scorer, signatures = StoredOutputs(folder), Scorer(folder), set[str]()
    versions: dict[str, Metric | None] = {}

    def statistics(job: Job, final: TestResult) -> SentenceStatistics:
        """The scores of an external metric are kept for the next time, but are not added to the results."""
        test, found = job.test(final.test), SentenceStatistics()
        texts = {"bleu": final.scored.scores.bleu_signature, "chrf": final.scored.scores.chrf_signature}
        texts |= {name: added.signature for name, added in final.added.items()}
        texts |= {"ter": final.measured.ter_signature} if final.measured else {}
        for metric in to_run:
            if isinstance(metric, ExternalMetric):
                added = scorer.added(
                    metric, final.translation.output, test, job.scoring, final.added.get(metric.name)
                )
                assert added.statistics
                if versions.setdefault(metric.name, added.metric) != added.metric:
                    raise InputError(f"not comparable: {metric.name} gave these outputs different signatures")
                found[metric], texts[metric.name] = load_rows(folder.store, added.statistics), added.signature
            elif final.score(metric) is None:
                found[metric], texts[metric.name], _ = measure_stored(folder, job, final, [metric])[metric]
        signatures.update(f"{metric.title} {texts[metric.name]}" for metric in inputs.metrics)
        return found | read_statistics(folder, job, final, [m for m in inputs.metrics if m not in found])

    for match in matches:
        job, named = (
            match.own.job,
            {r.title: side for r, side in zip(systems, match.sides, strict=True) if side},
        )
        outputs = [stored.outputs(name, side, match.own.test, statistics) for name, side in named.items()]
        inputs.cells.append(
            ComparedCell(match.name, job.cell.languages, stored.analyser(job), outputs, match.own.signature)
        )
        unsupervised = {name: side for name, side in named.items() if side.job.system.supervision == "none"}
        if unsupervised and (lexicons := stored.lexicons(unsupervised)):
            inputs.lexicons.append(lexicons)
    inputs.signatures = sorted(signatures)


def _state(side: CellRuns | None, test: str) -> str:
    """A side with a failed run is not compared, since its other seeds would flatter it."""
    if side is None or not side.full_runs:
        return "not run"
    if side.has_failed_run:
        return next(result.status for result in side.full_runs if result.failed)
    if any(side.test_results(test)):
        return "ok"
    return "not run" if side.has_ended else "pending"


def _origin(runs: SystemRuns) -> str:
    jobs = sorted((result.job for result in runs.results), key=lambda job: job.planned)
    return f"Track: {runs.system.track}. {jobs[-1].command}".strip()


def _notes(
    comparable: ComparableResults,
    systems: Sequence[SystemRuns],
    inputs: Inputs,
    sides: Sequence[tuple[CellRuns, str]],
) -> Iterator[str]:
    first, second = systems
    if comparable.split == "dev":
        yield "These scores are on the dev set, for choosing settings. They are not test results."
    if comparable.is_earlier:
        yield "The suite or its text has changed since these jobs ran."
    if first.system.track != second.system.track:
        yield (
            f"The two did not learn from the same kind of text. {first.title} is {first.system.track}, and "
            f"{second.title} is {second.system.track}."
        )
    for runs in (runs for runs in systems if runs.system.network):
        yield f"{runs.title} had the network, so it could have read anything, including the references."
    if first.supervised != second.supervised and not comparable.is_test_only:
        yield "Each cell is compared with its ceiling. Word frequencies are those of the unsupervised side."
    if inputs.left_out:
        count, total = len(inputs.left_out), len(inputs.left_out) + len(inputs.cells)
        yield f"Not compared, because a side failed or has no score: {count} of {total} cells."
    outputs = [one for cell in inputs.cells for one in cell.systems]
    for name in inputs.origins:
        if fixed := sum(one.name == name and ANY_SEED in one.lines for one in outputs):
            where = "" if fixed == len(inputs.cells) else f" in {fixed} of {len(inputs.cells)} cells"
            yield f"{name} does not depend on the seed{where}, so all its seeds are one run."
    seeds = {len(one.lines) for one in outputs if ANY_SEED not in one.lines}
    if 1 in seeds:
        yield "With one seed, a test leaves out that side's luck of training. Give both sides three seeds."
    elif 2 in seeds:
        yield "Two seeds say little about how seeds vary, so some intervals are very wide. Use three."
    if any(not side.has_ended for side, _ in sides):
        yield "Some seeds are still pending, and are left out."
    for runs in systems:
        if len(by_system(runs.results)) > 1:
            yield f"The cells of {runs.title} ran with different code or parameters."
