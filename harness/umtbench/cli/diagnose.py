"""`bench diagnose`."""

from typing import Literal

from pydantic import Field

from umtbench.cli.output import show
from umtbench.diagnosis.settings import DiagnoseSettings


class DiagnoseKeys(DiagnoseSettings):
    format: Literal["table", "json"] = Field("table", description="How to print the diagnosis.")


def diagnose(keys: DiagnoseKeys) -> int:
    from umtbench.diagnosis.diagnose import diagnose_corpora
    from umtbench.diagnosis.formats import as_text

    diagnosis = diagnose_corpora(keys)
    show(diagnosis.model_dump_json(indent=1) if keys.format == "json" else as_text(diagnosis))
    return 0
