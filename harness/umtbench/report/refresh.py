"""The report at the end of a run, which is drawn only if it would differ from the one that is there."""

from pathlib import Path

from umtbench import digest, locations
from umtbench.atomic import write_text
from umtbench.jobs.folder import ResultsFolder
from umtbench.results.rows import current_results


def refresh_report(out: Path) -> Path:
    folder, site = ResultsFolder.open(out), out / "report"
    # In order of planning, as the newest job decides what a page says; the time itself is never shown.
    results = sorted(current_results(folder), key=lambda result: result.job.planned)
    templates = [
        path for pattern in ("*.*", "published/*") for path in sorted(locations.REPORTS.glob(pattern))
    ]
    sources = digest.of_values(
        [[result.job.model_dump(exclude={"planned"}), result.outcome] for result in results],
        [
            folder.index(),
            str(folder.root),
            digest.of_own_code("**/*.py"),
            list(map(digest.of_file, templates)),
        ],
    )

    def state() -> str:
        files = {
            str(path.relative_to(site)): path.stat().st_mtime_ns for path in site.rglob("*") if path.is_file()
        }
        return digest.of_values(sources, files)

    stamp = folder.root / "report.stamp"
    if not (stamp.exists() and stamp.read_bytes() == state().encode()):
        from umtbench.report.page import write_report

        write_report(out)
        write_text(stamp, state())
    return site / "index.html"
