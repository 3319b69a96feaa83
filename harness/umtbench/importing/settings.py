"""The keys of `bench import`."""

from pathlib import Path
from typing import Annotated

from pydantic import AfterValidator, Field

from umtbench.common.text import check_utf8
from umtbench.runner.metrics.settings import MetricLimits
from umtbench.settings import MetricChoice, Selection, Split, UserPath, WrittenOut
from umtbench.system.manifest import Pretraining, Supervision


def _checked(text: str) -> str:
    check_utf8(text)
    return text


_Text = Annotated[str, AfterValidator(_checked)]


class ImportSettings(MetricLimits, MetricChoice, Selection):
    out: WrittenOut = Path("runs")
    system: _Text = Field(min_length=1, description="A name for the system that made the outputs.")
    outputs: UserPath = Field(
        description="A folder with CELL/seed-N/TEST.txt. A part that has only one choice may be left out."
    )
    label: _Text | None = Field(None, description="A name that keeps these results separate.")
    description: _Text = Field("", description="One line about the system, for the report and the board.")
    supervision: Supervision | None = Field(
        None, description="none or bitext. Default: as the cells' condition says; bitext for tests alone."
    )
    pretraining: Pretraining = Field(
        "parallel-or-unknown",
        description="What the system saw besides the cell's text. It decides the track.",
    )
    split: Split = Field("test", description="dev files outputs of the dev text.")
    replace: bool = Field(False, description="Replace other outputs that were imported for the same jobs.")
