"""The formats of `bench results`."""

import json
from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace
from itertools import groupby

from umtbench.common.tables import Table, as_csv
from umtbench.common.units import show_duration
from umtbench.results.comparable import ComparableResults, rows_of, signature_of, split_comparable
from umtbench.results.distinct_runs import distinct_runs
from umtbench.results.metrics import ordered_metrics
from umtbench.results.model import Cost
from umtbench.results.rows import JobResult, Row, is_collapsed, scored_jobs
from umtbench.scoring.metrics import Metric
from umtbench.scoring.metrics.bleu import BLEU
from umtbench.scoring.metrics.ter import TER

_SHORT_ID = 8
_ONE_RUN = "same for any seed"
_Groups = Sequence[Sequence[JobResult]]


def render(
    results: Sequence[JobResult], form: str, chosen: Collection[str], headline: str | None = None
) -> str:
    """JSON and CSV hold every row. The other formats give a line to each job, at its last stage.

    `chosen` has the ids of the jobs to show. The others are needed to tell which results are of earlier data.
    """
    if form in ("json", "csv"):
        rows = [row.model_dump() for row in rows_of(results) if row.job in chosen]
        if form == "csv":
            return as_csv(Row.model_fields, [row.values() for row in rows])
        return json.dumps(rows, indent=1, ensure_ascii=False)
    show = {"table": Table.as_text, "markdown": Table.as_markdown, "latex": Table.as_latex}[form]
    tables = []
    for comparable in split_comparable(results):
        runs = distinct_runs(comparable.results)
        fixed = {one.job.id for run in runs if run.is_fixed for one in run.with_same_run}
        shown = (result for result in comparable.results if result.job.id in chosen)
        groups = [[replace(result, is_fixed=result.job.id in fixed)] for result in shown]
        tables += [table for table in _tables(comparable, groups, headline) if table.rows]
    return "\n\n".join(map(show, tables)) or ("No job matches." if results else "No jobs yet.")


def render_by_cell(results: Sequence[JobResult]) -> str:
    """A shorter table, with a line for each system and cell that lists its seeds' figures in order."""
    tables: list[Table] = []
    for comparable in split_comparable(results):
        shown = [r for r in comparable.results if not (r.job.system.is_floor and r.status == "ok")]
        groups = groupby(distinct_runs(shown), key=lambda result: (result.job.system.title, result.job.place))
        tables += _tables(comparable, [list(seeds) for _, seeds in groups], None)
    return "\n\n".join(map(Table.as_text, tables))


def _tables(comparable: ComparableResults, groups: _Groups, headline: str | None) -> list[Table]:
    """Make a table for each signature. Pretrained systems have their own tables, as they saw more text."""
    first, *others = ordered_metrics(comparable.results, headline)
    has_ter = any(TER.name in final.added for _, final in scored_jobs(comparable.results))
    metrics = [first, *(metric for metric in others if metric is not TER or has_ter)]
    tables = []
    for signature in comparable.signatures:
        tracks: dict[str, list[Sequence[JobResult]]] = defaultdict(list)
        for group in groups:
            job = group[0].job
            if signature_of(job) == signature:
                track = "" if job.system.pretraining == "none" else f"; track: {job.system.track}"
                tracks[track].append(group)
        for track in sorted(tracks) or [""]:
            tables.append(_table(comparable, signature, track, tracks[track], metrics))
    return tables


def _table(
    comparable: ComparableResults, signature: str, track: str, groups: _Groups, metrics: Sequence[Metric]
) -> Table:
    unit = "repeat" if comparable.is_sweep else "seed"
    lines = [_line(group, unit, metrics[0]) for group in groups]
    before, after = ["job", "system", "cell", "test", unit], ["floor", "BLI", "time", "status"]
    notes = [f"floor: {metrics[0].title} of copying the source"]
    if any(line[f"BLI {unit}"] not in ("-", line[unit]) for line in lines):
        after.insert(after.index("BLI"), f"BLI {unit}")
        notes.append(f"BLI {unit}: these include the runs that stop at the lexicon, and have no BLEU")
    if any(line["teachable"] != "-" for line in lines):
        after.insert(after.index("BLI") + 1, "teachable")
        notes.append("teachable: percentage of the dictionary that the training text could teach")
    notes += [f"{metric.title}: lower is better" for metric in metrics if not metric.higher_is_better]
    systems = [result.job.system for group in groups for result in group]
    notes += dict.fromkeys(f"weights of {s.title}: {s.weights.citation}" for s in systems if s.weights)
    unswept = [] if comparable.is_sweep else systems
    notes += dict.fromkeys(f"model of {s.title}: {s.server_model}" for s in unswept if s.server_model)
    unread = (s.title for s in unswept if not (s.reads_text or s.is_floor or comparable.is_test_only))
    if titles := ", ".join(dict.fromkeys(unread)):
        notes.append(f"got no training text, so the data condition has no effect: {titles}")
    notes.append(f"BLEU signature: {signature}")
    finals = [final for group in groups for _, final in scored_jobs(group)]
    for metric in metrics:
        found = {added.signature for final in finals if (added := final.added_score(metric))} - {""}
        notes += [f"{metric.title} signature: {text}" for text in sorted(found) if metric is not BLEU]
    if any(_ONE_RUN in line["status"] for line in lines):
        notes.append(f"{_ONE_RUN}: the result does not depend on the seed, so all seeds are one run")
    if networked := dict.fromkeys(system.title for system in systems if system.network):
        notes.append(f"had the network: {', '.join(networked)}")
    if any("odd output" in line["status"] for line in lines):
        notes.append("odd output: its form may lower the score; see the report's warnings")
    rows = [
        [*map(line.__getitem__, before), *(_scores(group, m) for m in metrics), *map(line.__getitem__, after)]
        for line, group in zip(lines, groups, strict=True)
    ]
    header = [*before, *(metric.title for metric in metrics), *after]
    return Table(header, rows, header[4:-1], comparable.title + track, ". ".join(notes), keys=3)


def _scores(seeds: Sequence[JobResult], metric: Metric) -> str:
    finals = [result.headline for result in seeds if result.job.until == "end"]
    return _figures([final.score(metric) if final else None for final in finals], metric.decimals)


def _line(seeds: Sequence[JobResult], unit: str, headline: Metric) -> dict[str, str]:
    """Make the line of one job, or of all the seeds of one system on one cell, by the columns' headings."""
    job = seeds[0].job
    full_runs = [result for result in seeds if result.job.until == "end"]
    blis = [result.lexicon.score.bli if result.lexicon else None for result in seeds]
    has_bli = any(bli is not None for bli in blis)
    jobs = [one for result in seeds for one in result.with_same_run]
    outcomes = [result.outcome for result in jobs if result.outcome and not job.system.imported]
    floors = [
        floor for result in full_runs if (floor := result.floor(headline, job.tests[0].name)) is not None
    ]
    return {
        "job": job.id[:_SHORT_ID],
        "system": job.system.title,
        "cell": job.place,
        "test": job.tests[0].name if full_runs else "-",
        unit: _numbers([result for result in jobs if result.job.until == "end"] or jobs),
        "floor": _figures(floors[:1], headline.decimals),
        f"BLI {unit}": _numbers(jobs) if has_bli else "-",
        "BLI": _figures(blis),
        "teachable": _figures([job.data.teachable.get(job.split)] if has_bli else []),
        "time": show_duration(Cost.of(outcomes).seconds) if outcomes else "-",
        "status": ", ".join(_remarks(seeds)),
    }


def _numbers(seeds: Sequence[JobResult]) -> str:
    numbers = sorted(result.job.repeat for result in seeds)
    if len(numbers) > 1 and numbers == list(range(numbers[0], numbers[-1] + 1)):
        return f"{numbers[0]}-{numbers[-1]}"
    return ",".join(map(str, numbers))


def _figures(values: Sequence[float | None], decimals: int = 2) -> str:
    if all(value is None for value in values):
        return "-"
    return " / ".join("-" if value is None else f"{value:z.{max(2, decimals)}f}" for value in values)


def _remarks(seeds: Sequence[JobResult]) -> Iterator[str]:
    """A count is of the jobs that the remark could apply to: a run with no BLEU cannot be at the floor."""
    statuses = [one.status for result in seeds for one in result.with_same_run]
    for status, count in Counter(statuses).items():
        yield status if count == len(statuses) else f"{count} {status}"
    if any(result.is_fixed for result in seeds):
        yield _ONE_RUN
    scored = scored_jobs(seeds)
    at_floor = [result.below_floor(final) for result, final in scored]
    collapsed = [is_collapsed(result.lexicon.score.bli) for result in seeds if result.lexicon]
    odd = [bool(final.scored.warnings) for _, final in scored]
    for applies, of_one, of_several in (
        (at_floor, "at the floor", "runs at the floor"),
        (collapsed, "lexicon collapsed", "lexicons collapsed"),
        (odd, "odd output", "runs with odd output"),
    ):
        if any(applies):
            yield of_one if len(applies) == 1 else f"{sum(applies)} of {len(applies)} {of_several}"
    if not all(corpus.pinned for result in seeds for corpus in result.job.data.corpora):
        yield "unpinned text"
    if all(result.job.until == "lexicon" for result in seeds):
        yield "lexicon only"
