"""Writes the report at the end of a run, unless the existing report is up to date."""

from pathlib import Path

from umtbench.common import digest, locations
from umtbench.common.written import INDEX
from umtbench.html.site_folder import check_site, is_current
from umtbench.results.current import current_results
from umtbench.results.folder import ResultsFolder


def check_report_folder(out: Path) -> None:
    """Refuse a results folder in which the report could replace a file that it did not write."""
    check_site(out / "report", "report")


def refresh_report(out: Path) -> Path:
    folder, root = ResultsFolder.open(out), out / "report"
    results = current_results(folder)
    # Hash the order of planning, because pages describe the newest job. The time itself is never shown.
    planned = sorted(results, key=lambda result: result.job.planned)
    templates = [*sorted(locations.REPORTS.glob("*.*")), *sorted(locations.REPORTS.glob("published/*"))]
    sources = digest.of_values(
        [[r.job.model_dump(exclude={"planned", "asked"}), r.outcome, r.in_suite] for r in planned],
        [result.job.id for result in results],
        sorted({warning for result in results for warning in result.folder_warnings}),
        {f"{result.job.suite}/{result.job.tier}/{result.job.split}": result.suite for result in results},
        str(folder.root),
        digest.of_own_code("."),
        list(map(digest.of_file, templates)),
    )
    if not is_current(root, "report", sources):
        from umtbench.report.page import draw_report

        draw_report(folder, results, root).finish("report", sources)
    return root / INDEX
