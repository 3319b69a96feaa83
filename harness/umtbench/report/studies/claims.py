"""The claims of Turchi et al. (2012), each beside what a run of the matching suite found."""

from collections.abc import Sequence

from umtbench.common import locations
from umtbench.common.config import Config, parse, read_yaml
from umtbench.html.grid import Entry, Grid, GridRow
from umtbench.report.studies.series import Study


class _Claim(Config):
    claim: str
    sweep: str
    figure: str


class _Paper(Config):
    citation: str
    suites: dict[str, list[_Claim]]


def claims(suite: str, tier: str, studies: Sequence[Study]) -> Grid:
    path = locations.REPORTS / "published" / "turchi-2012.yaml"
    paper = parse(_Paper, read_yaml(path), path)
    rows: list[GridRow] = [
        ([claim.claim, study.title], [Entry("; ".join(found))])
        for claim in paper.suites.get(suite, [])
        for study in studies
        if study.sweep.name == claim.sweep and (found := study.figures.get(claim.figure))
    ]
    caption = paper.citation
    if tier != "paper":
        caption += " This tier's corpus is not theirs, so only the patterns compare."
    labels = ["Its claim (quoted)", "Sweep"]
    return Grid("Beside the paper", caption, labels, ["Measured here"], rows, "words")
