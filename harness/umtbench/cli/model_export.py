"""`bench export`."""

import logging

from umtbench.cli.output import show
from umtbench.model_export.settings import ModelExportSettings

log = logging.getLogger(__name__)


def export(keys: ModelExportSettings) -> int:
    from umtbench.model_export.export import export_model
    from umtbench.results.model import StepFailed

    try:
        done = export_model(keys)
    except StepFailed as error:
        log.error("%s\n%s", error, error.failure.log_tail)
        return 1
    heading = f"{done.system} {done.cell} seed {done.seed}, stage {done.stage}"
    files = [f"{keys.to / file.name} ({file.bytes:,} bytes)" for file in done.files]
    show(*filter(None, ["\n".join([heading, *files]), "\n".join(done.notes)]))
    return 0
