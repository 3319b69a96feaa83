"""Gathering a results folder into one self-contained page."""

import json
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

import jinja2

from umtbench import locations
from umtbench.atomic import write_text
from umtbench.jobs.folder import Index, ResultsFolder
from umtbench.report import details
from umtbench.report.grid import Grid
from umtbench.report.paper_tables import PaperTables
from umtbench.report.runs import SystemRuns, by_system
from umtbench.results.editions import Edition, split_editions
from umtbench.results.rows import JobResult, current_results
from umtbench.suite.protocol import CellOutline, ProtocolStep, check_protocol

Remarks = dict[str, list[str]]
"""Each message once, with the places that drew it."""


@dataclass(frozen=True)
class SystemSection:
    runs: SystemRuns
    params: list[str]
    grids: list[Grid]
    notes: Remarks


@dataclass(frozen=True)
class EditionSection:
    edition: Edition
    protocol: list[ProtocolStep]
    systems: list[SystemSection]
    pending: int
    failures: list[JobResult]
    warnings: Remarks
    grids: list[Grid]
    signatures: list[str]
    credits: dict[str, str]


def write_report(out: Path | str = "runs", to: Path | str | None = None) -> Path:
    """Write `index.html` into `to` (by default OUT/report), and give its path."""
    folder = ResultsFolder.open(Path(out))
    index = folder.index()
    sections = [_edition_section(edition, index) for edition in split_editions(current_results(folder))]
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(locations.REPORTS),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    page = Path(to or Path(out) / "report") / "index.html"
    write_text(page, environment.get_template("report.html.jinja").render(sections=sections))
    return page


def _edition_section(edition: Edition, index: Index) -> EditionSection:
    results = edition.results
    suite_cells = index.suites.get(edition.suite, {}).get(edition.tier, [])
    # In an earlier edition, the cells are as they were then.
    cells = list(
        {cell.id: cell for cell in (*suite_cells, *(result.job.cell for result in results))}.values()
    )
    everyone = by_system(results)
    shown = [runs for runs in everyone if not runs.system.is_floor]
    floors = [floor for result in results for floor in result.job.floors.values()]
    credits = {corpus.name: corpus.credit for result in results for corpus in result.job.data.corpora}
    credits |= {test.name: test.credit for result in results for test in result.job.tests if test.credit}
    return EditionSection(
        edition=edition,
        protocol=_protocol(cells, shown),
        systems=[_system_section(runs, everyone, cells) for runs in shown],
        pending=sum(result.status == "pending" for result in results),
        failures=[result for result in results if result.status not in ("ok", "pending")],
        warnings=_remarks(results, lambda result: [*result.job.warnings, *result.outcome_warnings]),
        grids=[details.cell_sizes(results), details.corpus_sizes(results), details.cost(everyone)],
        signatures=sorted(
            {text for f in floors for text in (f"BLEU {f.bleu_signature}", f"chrF {f.chrf_signature}")}
        ),
        credits={name: credit for name, credit in credits.items() if credit},
    )


def _protocol(cells: Sequence[CellOutline], shown: Sequence[SystemRuns]) -> list[ProtocolStep]:
    """The last step is judged for each system under test, on the cells where it has ended, well or badly."""
    *steps, last = check_protocol(cells, ())
    judged = [runs for runs in shown if runs.system.supervision == "none" and not runs.system.baseline]
    lacks = [
        f"{runs.title}: {lack}"
        for runs in judged
        for lack in check_protocol(cells, {r.job.cell.id for r in runs.results if _ended(r)})[-1].lacks
    ]
    return [*steps, ProtocolStep(last.title, lacks) if judged else last]


def _ended(result: JobResult) -> bool:
    return result.job.until == "end" and result.outcome is not None


def _system_section(
    runs: SystemRuns, everyone: Sequence[SystemRuns], cells: Sequence[CellOutline]
) -> SystemSection:
    paper = PaperTables(runs, everyone, cells)
    grids = [paper.conditions(), paper.datasets()] if runs.system.supervision == "none" else []
    grids += [details.stages(runs), *details.side_tests(runs), details.stability(runs)]
    return SystemSection(
        runs=runs,
        params=[
            f"{name} = {json.dumps(value, ensure_ascii=False)}" for name, value in runs.system.params.items()
        ],
        grids=[grid for grid in grids if grid.rows],
        notes=_remarks(runs.results, lambda result: result.notes),
    )


def _remarks(results: Sequence[JobResult], messages: Callable[[JobResult], list[str]]) -> Remarks:
    places: dict[str, dict[str, None]] = defaultdict(dict)
    for result in results:
        for message in messages(result):
            places[message][f"{result.job.system.title} {result.job.cell.id}"] = None
    return {message: list(where) for message, where in places.items()}
