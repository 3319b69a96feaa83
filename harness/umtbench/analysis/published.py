"""The figures that Marchisio et al. (2020) published."""

from functools import cache

from umtbench.common import locations
from umtbench.common.config import Config, parse, read_yaml


class Reruns(Config):
    """BLI in percent."""

    min: float
    max: float
    mean: float
    deviation: float
    collapsed: int | None = None
    runs: int | None = None


class PublishedCell(Config):
    bleu: float
    bli: Reruns | None = None
    original: float | None = None
    """The BLEU of Artetxe et al. (2019), as the paper quotes it."""


class PublishedFinding(Config):
    claim: str
    evidence: str


class Paper(Config):
    citation: str
    short: str
    suites: dict[str, dict[str, PublishedCell]]
    """By the suite and cell that repeat the experiment at tier `paper`."""
    findings: dict[str, PublishedFinding]

    def cells(self, suite: str, tier: str, split: str) -> dict[str, PublishedCell]:
        """Those that may stand beside our own figures."""
        return self.suites.get(suite, {}) if (tier, split) == ("paper", "test") else {}


@cache
def marchisio() -> Paper:
    path = locations.REPORTS / "published" / "marchisio-2020.yaml"
    return parse(Paper, read_yaml(path), path)
