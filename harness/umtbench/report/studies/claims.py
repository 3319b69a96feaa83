"""The table that shows each claim of Turchi et al. (2012) next to the result of the matching sweep."""

from collections.abc import Sequence

from umtbench.common import locations
from umtbench.common.config import Config, parse, read_yaml
from umtbench.html.grid import Entry, Grid, GridRow
from umtbench.report.studies.series import Study


class _Claim(Config):
    claim: str
    sweep: str
    figure: str


class _ClaimsFile(Config):
    citation: str
    suites: dict[str, list[_Claim]]


def claims_table(suite: str, tier: str, studies: Sequence[Study]) -> Grid:
    path = locations.REPORTS / "published" / "turchi-2012.yaml"
    paper = parse(_ClaimsFile, read_yaml(path), path)
    rows: list[GridRow] = [
        ([claim.claim, study.title], [Entry("; ".join(findings))])
        for claim in paper.suites.get(suite, [])
        for study in studies
        if study.sweep.name == claim.sweep and (findings := study.findings.get(claim.figure))
    ]
    caption = paper.citation
    if tier != "paper":
        caption += " This tier does not use their corpus, so compare the trends and not the numbers."
    labels = ["The paper's claim", "Sweep"]
    return Grid("Beside the paper", caption, labels, ["Measured here"], rows, "words")
