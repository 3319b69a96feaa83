"""The formats of `bench results`."""

import json
from collections import Counter, defaultdict
from collections.abc import Sequence
from itertools import groupby

from umtbench.common.tables import Table, as_csv
from umtbench.common.units import show_duration
from umtbench.results.comparable import ComparableResults, rows_of, signature_of, split_comparable
from umtbench.results.rows import COLLAPSED_BLI, JobResult, Row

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
    numeric = ["repeat" if comparable.is_sweep else "seed", "BLEU", "chrF", "floor", "BLI", "time"]
    header = ["job", "system", "cell", "test", *numeric, "status"]
    footer = f"floor: BLEU of copying the source. BLEU signature: {signature}"
    lines = list(map(_line, groups))
    if any("odd output" in line[-1] for line in lines):
        footer += ". odd output: its form may lower the score; see the report's warnings"
    return Table(header, lines, numeric, comparable.title + track, footer)


def _line(seeds: Sequence[JobResult]) -> list[str]:
    """Make the line of one job, or of the consecutive seeds of one system on one cell."""
    job = seeds[0].job
    test = job.tests[0].name
    finals = [result.final(test) for result in seeds if result.job.until == "end"]
    outcomes = [result.outcome for result in seeds if result.outcome]
    remarks = Counter(remark for result in seeds for remark in _remarks(result, test))
    if not finals:
        remarks["lexicon only"] = len(seeds)
    return [
        job.id[:_SHORT_ID],
        job.system.title,
        job.place,
        test if finals else "-",
        f"{job.repeat}-{seeds[-1].job.repeat}" if len(seeds) > 1 else str(job.repeat),
        _figures([final.bleu if final else None for final in finals]),
        _figures([final.scored.scores.chrf if final else None for final in finals]),
        _figures([job.floor.bleu] if finals else []),
        _figures([result.lexicon.score.bli if result.lexicon else None for result in seeds]),
        show_duration(sum(outcome.usage.seconds for outcome in outcomes)) if outcomes else "-",
        ", ".join(text if count == len(seeds) else f"{count} {text}" for text, count in remarks.items()),
    ]


def _figures(values: Sequence[float | None]) -> str:
    if all(value is None for value in values):
        return "-"
    return " / ".join("-" if value is None else f"{value:.2f}" for value in values)


def _remarks(result: JobResult, test: str) -> list[str]:
    final, lexicon = result.final(test), result.lexicon
    remarks = {
        "below floor": final is not None and result.below_floor(final),
        "lexicon collapsed": lexicon is not None and lexicon.score.bli < COLLAPSED_BLI,
        "odd output": final is not None and bool(final.scored.warnings),
        "unpinned text": not all(corpus.pinned for corpus in result.job.data.corpora),
    }
    return [result.status, *(remark for remark, applies in remarks.items() if applies)]
