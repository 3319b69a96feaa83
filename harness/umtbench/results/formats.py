"""The formats of `bench results`."""

import csv
import io
import json
from collections.abc import Sequence

from umtbench.results.editions import Edition, split_editions
from umtbench.results.rows import COLLAPSED_BLI, JobResult, Row
from umtbench.results.tables import Table
from umtbench.units import show_duration

_SHORT_ID = 8


def render(results: Sequence[JobResult], form: str) -> str:
    """JSON and CSV hold every row. The other formats give a line to each job, at its last stage."""
    if form in ("json", "csv"):
        rows = [row.model_dump() for result in results for row in result.rows()]
        return json.dumps(rows, indent=1, ensure_ascii=False) if form == "json" else _csv(rows)
    show = {"table": Table.as_text, "markdown": Table.as_markdown, "latex": Table.as_latex}[form]
    return "\n\n".join(show(_summary(edition)) for edition in split_editions(results)) or "No jobs yet."


def _csv(rows: Sequence[dict[str, object]]) -> str:
    def field(value: object) -> object:
        if isinstance(value, bool | dict | list):
            return json.dumps(value, ensure_ascii=False)
        # A spreadsheet would run text that starts like a formula.
        if isinstance(value, str) and (value.lstrip()[:1] in tuple("=+-@") or value[:1] in tuple("\t\r")):
            return f"'{value}"
        return value

    buffer = io.StringIO()
    writer = csv.writer(buffer, lineterminator="\n")
    writer.writerow(Row.model_fields)
    writer.writerows(map(field, row.values()) for row in rows)
    return buffer.getvalue().removesuffix("\n")


def _summary(edition: Edition) -> Table:
    numeric = ["seed", "BLEU", "chrF", "floor", "BLI", "time"]
    header = ["job", "system", "cell", "test", *numeric, "status"]
    lines = [_line(result) for result in edition.results]
    footer = f"floor: BLEU of copying the source. BLEU signature: {edition.signature}"
    return Table(header, lines, numeric, edition.title, footer)


def _line(result: JobResult) -> list[str]:
    job = result.job
    test = job.tests[0].name
    final, lexicon = result.final(test), result.lexicon
    remarks = {
        "lexicon only": job.until == "lexicon",
        "below floor": final and result.below_floor(final),
        "lexicon collapsed": lexicon and lexicon.score.bli < COLLAPSED_BLI,
        "unpinned text": not all(corpus.pinned for corpus in job.data.corpora),
    }
    return [
        job.id[:_SHORT_ID],
        job.system.title,
        job.cell.id,
        test if job.until == "end" else "-",
        str(job.seed),
        f"{final.scored.scores.bleu:.2f}" if final else "-",
        f"{final.scored.scores.chrf:.2f}" if final else "-",
        f"{job.floors[test].bleu:.2f}" if job.until == "end" else "-",
        f"{lexicon.score.bli:.2f}" if lexicon else "-",
        show_duration(result.outcome.usage.seconds) if result.outcome else "-",
        ", ".join([result.status, *(remark for remark, applies in remarks.items() if applies)]),
    ]
