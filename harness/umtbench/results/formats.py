"""The formats of `bench results`."""

import json
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from itertools import groupby

from umtbench.common.tables import Table, as_csv
from umtbench.common.units import show_duration
from umtbench.results.comparable import ComparableResults, rows_of, signature_of, split_comparable
from umtbench.results.rows import JobResult, Row, is_collapsed, scored_jobs

_SHORT_ID = 8


def render(results: Sequence[JobResult], form: str) -> str:
    """JSON and CSV hold every row. The other formats give a line to each job, at its last stage."""
    if form in ("json", "csv"):
        rows = [row.model_dump() for row in rows_of(results)]
        if form == "csv":
            return as_csv(Row.model_fields, [row.values() for row in rows])
        return json.dumps(rows, indent=1, ensure_ascii=False)
    show = {"table": Table.as_text, "markdown": Table.as_markdown, "latex": Table.as_latex}[form]
    tables = []
    for comparable in split_comparable(results):
        tables += _tables(comparable, [[result] for result in comparable.results])
    return "\n\n".join(map(show, tables)) or "No jobs yet."


def render_by_cell(results: Sequence[JobResult]) -> str:
    """A shorter table, with a line for each system and cell that lists its seeds' figures in order."""
    tables: list[Table] = []
    for comparable in split_comparable(results):
        shown = [r for r in comparable.results if not (r.job.system.is_floor and r.status == "ok")]
        groups = groupby(shown, key=lambda result: (result.job.system.title, result.job.place))
        tables += _tables(comparable, [list(seeds) for _, seeds in groups])
    return "\n\n".join(map(Table.as_text, tables))


def _tables(comparable: ComparableResults, groups: Sequence[Sequence[JobResult]]) -> list[Table]:
    """Make a table for each signature. Pretrained systems have their own tables, as they saw more text."""
    tables = []
    for signature in comparable.signatures:
        tracks: dict[str, list[Sequence[JobResult]]] = defaultdict(list)
        for group in groups:
            job = group[0].job
            if signature_of(job) == signature:
                track = "" if job.system.pretraining == "none" else f"; track: {job.system.track}"
                tracks[track].append(group)
        tables += [_table(comparable, signature, track, tracks[track]) for track in sorted(tracks) or [""]]
    return tables


def _table(
    comparable: ComparableResults, signature: str, track: str, groups: Sequence[Sequence[JobResult]]
) -> Table:
    unit = "repeat" if comparable.is_sweep else "seed"
    lines = [_line(group, unit) for group in groups]
    header = ["job", "system", "cell", "test", unit, "BLEU", "chrF", "floor", "BLI", "time", "status"]
    notes = ["floor: BLEU of copying the source"]
    if any(line[f"BLI {unit}"] not in ("-", line[unit]) for line in lines):
        header.insert(header.index("BLI"), f"BLI {unit}")
        notes.append(f"BLI {unit}: these include the runs that stop at the lexicon, and have no BLEU")
    if any(line["teachable"] != "-" for line in lines):
        header.insert(header.index("BLI") + 1, "teachable")
        notes.append("teachable: percentage of the dictionary that the training text could teach")
    notes.append(f"BLEU signature: {signature}")
    if any("odd output" in line["status"] for line in lines):
        notes.append("odd output: its form may lower the score; see the report's warnings")
    rows = [[line[name] for name in header] for line in lines]
    return Table(header, rows, header[4:-1], comparable.title + track, ". ".join(notes), keys=3)


def _line(seeds: Sequence[JobResult], unit: str) -> dict[str, str]:
    """Make the line of one job, or of all the seeds of one system on one cell, by the columns' headings."""
    job = seeds[0].job
    full_runs = [result for result in seeds if result.job.until == "end"]
    finals = [result.headline for result in full_runs]
    blis = [result.lexicon.score.bli if result.lexicon else None for result in seeds]
    has_bli = any(bli is not None for bli in blis)
    outcomes = [result.outcome for result in seeds if result.outcome]
    return {
        "job": job.id[:_SHORT_ID],
        "system": job.system.title,
        "cell": job.place,
        "test": job.tests[0].name if full_runs else "-",
        unit: _numbers(full_runs or seeds),
        "BLEU": _figures([final.bleu if final else None for final in finals]),
        "chrF": _figures([final.scored.scores.chrf if final else None for final in finals]),
        "floor": _figures([job.floor.bleu] if full_runs else []),
        f"BLI {unit}": _numbers(seeds) if has_bli else "-",
        "BLI": _figures(blis),
        "teachable": _figures([job.data.teachable.get(job.split)] if has_bli else []),
        "time": show_duration(sum(outcome.usage.seconds for outcome in outcomes)) if outcomes else "-",
        "status": ", ".join(_remarks(seeds)),
    }


def _numbers(seeds: Sequence[JobResult]) -> str:
    numbers = [result.job.repeat for result in seeds]
    if len(numbers) > 1 and numbers == list(range(numbers[0], numbers[-1] + 1)):
        return f"{numbers[0]}-{numbers[-1]}"
    return ",".join(map(str, numbers))


def _figures(values: Sequence[float | None]) -> str:
    if all(value is None for value in values):
        return "-"
    return " / ".join("-" if value is None else f"{value:.2f}" for value in values)


def _remarks(seeds: Sequence[JobResult]) -> Iterator[str]:
    """A count is of the jobs that the remark could apply to: a run with no BLEU cannot be at the floor."""
    for status, count in Counter(result.status for result in seeds).items():
        yield status if count == len(seeds) else f"{count} {status}"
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
