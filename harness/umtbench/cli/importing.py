"""`bench import`."""

from umtbench.cli.commands import conclude
from umtbench.importing.settings import ImportSettings


def import_outputs(keys: ImportSettings) -> int:
    from umtbench.importing.run import import_jobs
    from umtbench.report.refresh import check_report_folder

    if keys.out.is_dir():
        check_report_folder(keys.out)
    return conclude(import_jobs(keys), keys.out)
