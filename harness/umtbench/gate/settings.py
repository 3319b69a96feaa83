"""The keys of `bench gate`."""

from pydantic import Field

from umtbench.common.config import Config
from umtbench.settings import MAX_SEEDS, Commas, Split, UserPath

MARGIN = 0.5


class GateSettings(Config):
    """Two results folders, what to take from them, and the loss to allow."""

    baseline: UserPath = Field(description="The results folder to measure against.")
    candidate: UserPath = Field(description="The results folder under test.")
    margin: float = Field(
        MARGIN,
        ge=0,
        allow_inf_nan=False,
        description="A loss of this size or less passes. An external metric has the default 0.",
    )
    metric: str | None = Field(
        None, description="The metric that is tested. Default: the baseline's headline."
    )
    strict: bool = Field(False, description="Also fail on a loss over the margin that chance could explain.")
    max_seeds: int | None = Field(
        None, ge=2, le=MAX_SEEDS, description="Run more seeds in undecided cells, up to this many a side."
    )
    cells: Commas[str] = Field((), description="Only cells that match one of these globs, as in 'fr-en/*'.")
    system: str | None = Field(None, description="Only this system. Default: all but the suite's baselines.")
    label: str | None = Field(None, description="Only the settings that were run with this label.")
    baseline_system: str | None = Field(None, description="As system=, for the baseline alone.")
    baseline_label: str | None = Field(None, description="As label=, for the baseline alone.")
    candidate_system: str | None = Field(None, description="As system=, for the candidate alone.")
    candidate_label: str | None = Field(None, description="As label=, for the candidate alone.")
    suite: str | None = Field(None, description="The suite's name, if the baseline holds several.")
    tier: str | None = Field(None, description="The tier, if the baseline holds several.")
    split: Split | None = Field(None, description="test or dev, if the baseline holds both.")
