"""The figures that Marchisio et al. (2020) published."""

from functools import cache

from umtbench.common import locations
from umtbench.common.config import Config, parse, read_yaml


class PublishedBli(Config):
    """BLI over the reruns of one cell, in percent."""

    min: float
    max: float
    mean: float
    deviation: float
    collapsed: int | None = None
    runs: int | None = None


class PublishedCell(Config):
    bleu: float
    bli: PublishedBli | None = None
    original: float | None = None
    """The BLEU of Artetxe et al. (2019), as the paper quotes it."""


class PublishedFinding(Config):
    claim: str
    evidence: str


class Paper(Config):
    citation: str
    suites: dict[str, dict[str, PublishedCell]]
    """The keys are the suite and the cell that repeat each experiment at the tier `paper`."""
    findings: dict[str, PublishedFinding]

    def cells(self, suite: str, tier: str, split: str) -> dict[str, PublishedCell]:
        """Return the published figures that were measured on the same data as this suite, tier and split."""
        return self.suites.get(suite, {}) if (tier, split) == ("paper", "test") else {}


@cache
def load_paper() -> Paper:
    path = locations.REPORTS / "published" / "marchisio-2020.yaml"
    return parse(Paper, read_yaml(path), path)
