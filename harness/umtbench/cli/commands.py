"""The commands of a run. Each imports what it needs, so that its `--help` stays quick."""

import json
import logging
import shutil
import sys
import tempfile
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from xopen import xopen

from umtbench.cli.command_keys import DataKeys, ListKeys, ReportKeys, ResultsKeys, ScoreKeys, TranslateKeys
from umtbench.cli.output import show
from umtbench.common.errors import InputError
from umtbench.common.printed import note_file
from umtbench.common.tables import Table, one_line
from umtbench.common.units import counted
from umtbench.runner.settings import RunSettings
from umtbench.settings import ExportSettings
from umtbench.sources.formats.request import Side
from umtbench.sources.textfile import TextFile

if TYPE_CHECKING:
    from umtbench.results.rows import JobResult

log = logging.getLogger(__name__)


def run(keys: RunSettings) -> int:
    from umtbench.analysis.best_point import describe_best_points
    from umtbench.report.refresh import check_report_folder
    from umtbench.runner.run import run_jobs

    if keys.dry_run:
        from umtbench.runner.dry_run import describe_run

        show(*describe_run(keys))
        return 0
    if keys.out.is_dir():
        check_report_folder(keys.out)
    own = run_jobs(keys)
    return conclude(own, keys.out, *describe_best_points(own, keys.out))


def conclude(own: Sequence["JobResult"], out: Path, *remarks: str) -> int:
    """Print the results of a run or an import, write the report, and return the exit status."""
    from umtbench.report.refresh import refresh_report
    from umtbench.results.formats import render_by_cell

    show(render_by_cell(sorted(own, key=lambda result: result.job.system.title)), *remarks)
    log.info("report: %s", refresh_report(out))
    if failed := sum(result.failed for result in own):
        log.error("%d of %s failed; the same command tries again", failed, counted(len(own), "job"))
    if unscored := sum(result.outcome.lacks_added_score for result in own if result.outcome):
        log.error("a metric failed on %s; name it in metrics= to try again", counted(unscored, "job"))
    return int(failed + unscored > 0)


def results(keys: ResultsKeys) -> int:
    from umtbench.results.current import current_results
    from umtbench.results.folder import ResultsFolder
    from umtbench.results.formats import render
    from umtbench.results.metrics import stored_metric_name
    from umtbench.results.selection import select_results

    current = current_results(ResultsFolder.open(keys.out))
    chosen = select_results(current, keys)
    metric = keys.metric and stored_metric_name(keys.metric, chosen)
    show(render(current, keys.format, {result.job.id for result in chosen}, metric))
    for title, warning in dict.fromkeys((r.job.system.title, w) for r in chosen for w in r.folder_warnings):
        log.warning("%s: %s", title, warning)
    return 0


def report(keys: ReportKeys) -> int:
    from umtbench.report.page import write_report

    show(str(write_report(keys.out, keys.to, keys.metric)))
    return 0


def score(keys: ScoreKeys) -> int:
    from umtbench.runner.metrics.opening import open_metrics
    from umtbench.scoring import score_files

    options = keys.model_dump(include={"language", "tokenize", "lowercase", "normalize"})
    with open_metrics(keys.metrics, settings=keys.for_metrics) as metrics:
        all_scores = score_files(keys.hyp, keys.ref, metrics=metrics, src=keys.src, **options)
    scored = list(zip((file.title for file in keys.hyp), all_scores, strict=True))
    if keys.format == "json":
        objects = [{"hyp": hyp, **scores.model_dump(exclude_defaults=True)} for hyp, scores in scored]
        show(json.dumps(objects, indent=1))
        return 0
    further = [metric for metric in metrics if metric.name not in ("bleu", "chrf")]
    # Normalising may have changed only some outputs. A signature that records it holds for all.
    first = max(all_scores, key=lambda scores: len(scores.bleu_signature))
    titles = ["BLEU", "chrF", *(metric.title for metric in further)]
    signatures = [
        first.bleu_signature,
        first.chrf_signature,
        *(first.metric_signatures[m.name] for m in further),
    ]
    rows = []
    for hyp, scores in scored:
        shown = ["-" if (x := scores.metrics[m.name]) is None else m.show(x, 2) for m in further]
        rows.append([hyp, f"{scores.bleu:.2f}", f"{scores.chrf:.2f}", *shown])
    footer = "\n".join(one_line(f"{title}: {text}") for title, text in zip(titles, signatures, strict=True))
    show(Table(["hyp", *titles], rows, titles).as_text(), footer)
    return 0


def translate(keys: TranslateKeys) -> int:
    from umtbench.results.model import StepFailed
    from umtbench.runner.translate import translate_lines

    if keys.output and keys.output.is_dir():
        raise InputError(f"output={keys.output} is a folder; name a file")
    source = keys.input and keys.input.file
    if source and keys.output and keys.output.is_file() and keys.output.samefile(source):
        raise InputError(f"output={keys.output} would overwrite the input; name another file")
    try:
        output = translate_lines(
            keys.job,
            keys.input or _standard_input(),
            out=keys.out,
            stage=keys.stage,
            system=keys.system,
            settings=keys,
        )
    except StepFailed as error:
        log.error("%s\n%s", error, error.failure.log_tail)
        return 1
    text = "".join(f"{line}\n" for line in output).encode()
    if keys.output:
        # Written in place, not replaced: the path may be a device, a pipe or a link.
        keys.output.parent.mkdir(parents=True, exist_ok=True)
        with xopen(keys.output, "wb", threads=0) as stream:
            stream.write(text)
        note_file(keys.output.stat())
    else:
        sys.stdout.buffer.write(text)
    return 0


def _standard_input() -> Iterator[str]:
    """Through a file, so that it is read by the same rules as any other text."""
    with tempfile.NamedTemporaryFile() as file:
        shutil.copyfileobj(sys.stdin.buffer, file)
        file.flush()
        try:
            yield from TextFile(file=Path(file.name)).lines(Side(None, "source"))
        except InputError as error:
            message = str(error).replace(f"file: {file.name}", "file: /dev/stdin")
            raise InputError(message.replace(file.name, "standard input")) from None


def list_bundled(keys: ListKeys) -> int:
    from umtbench.cli.overview import bundled_tables, cell_table

    tables = [cell_table(keys.suite, keys.tier)] if keys.suite else bundled_tables(keys.tier)
    show(*(table.as_text() for table in tables))
    return 0


def data(keys: DataKeys) -> int:
    from umtbench.cli.overview import corpus_table, prepared_tables

    tables = prepared_tables(keys) if keys.fetch else [corpus_table(keys)]
    show(*(table.as_text() for table in tables))
    return 0


def export(keys: ExportSettings) -> int:
    from umtbench.runner.export import export_data

    show("\n".join(map(str, export_data(keys))))
    return 0
