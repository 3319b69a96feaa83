"""The report at the end of a run, which is drawn only if it would differ from the one that is there."""

from pathlib import Path

from umtbench.common import digest, locations
from umtbench.common.written import INDEX
from umtbench.html.ownership import check_site, is_current
from umtbench.results.current import current_results
from umtbench.results.folder import ResultsFolder


def check_report_folder(out: Path) -> None:
    """Refuse a results folder in which the report could replace a file that it did not write."""
    check_site(out / "report", "report")


def refresh_report(out: Path) -> Path:
    folder, root = ResultsFolder.open(out), out / "report"
    results = current_results(folder)
    # In order of planning, as the newest job decides what a page says; the time itself is never shown.
    planned = sorted(results, key=lambda result: result.job.planned)
    templates = [
        path for pattern in ("*.*", "published/*") for path in sorted(locations.REPORTS.glob(pattern))
    ]
    sources = digest.of_values(
        [
            [result.job.model_dump(exclude={"planned", "asked"}), result.outcome, result.in_suite]
            for result in planned
        ],
        [result.job.id for result in results],
        sorted({warning for result in results for warning in result.folder_warnings}),
        {f"{result.job.suite}/{result.job.tier}": result.suite for result in results},
        str(folder.root),
        digest.of_own_code("."),
        list(map(digest.of_file, templates)),
    )
    if not is_current(root, "report", sources):
        from umtbench.report.page import draw_report

        draw_report(folder, results, root).finish("report", sources)
    return root / INDEX
