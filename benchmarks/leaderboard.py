"""The keeper's entries in reports/leaderboard, and the two tables that are computed from them."""

import re
from collections.abc import Iterator, Sequence
from statistics import mean

from benchmarks.common.measurement import Blocks
from benchmarks.common.runs import default_params, run
from benchmarks.common.tables import listed, paragraphs, read_table, table
from benchmarks.common.workspace import ROOT, Workspace
from umtbench.api import Board, BoardSettings, SubmitSettings, build_leaderboard, submit
from umtbench.common.written import SITE_FILES, SUBMISSION
from umtbench.leaderboard.submission import Submission

ENTRIES = ROOT / "reports/leaderboard"
SMALL_TIER = ("artetxe", "cooc", "xlmr")
COLUMNS = ["Gap closed, %", "Lead over the next", "Mean BLEU", "At the floor", "Collapsed lexicons"]
# What the site's tables have and ours leave out: the intervals of rates, and marks that need a legend.
_LEFT_OUT = re.compile(r" \\\[.*| ∗| \(not significant\)|n/a|\\")


def keeper_entry(space: Workspace, system: str) -> Blocks:
    out = space.work / "keeper"
    run(space, "stress-test", system, out, seeds=3, runtime="docker")
    with space.lock("leaderboard"):
        submit(SubmitSettings(out=out, system=system, to=ENTRIES, keeper=True, replace=True))
    yield from measure(space)


def measure(space: Workspace) -> Blocks:
    with space.lock("leaderboard"):
        settings = BoardSettings(entries=ENTRIES, to=space.work / "site", out=space.work / "keeper")
        board = build_leaderboard(settings)
        if board.refused:
            raise RuntimeError(f"the board refused these entries: {board.refused}")
        entries = {
            system: _submission(f"{system}-stress-test-small-keeper") for system in ("copy", *SMALL_TIER)
        }
        notes = " ".join(_outdated([entries[system] for system in SMALL_TIER]))
        yield "leaderboard", paragraphs(_ranking(board), notes)
        yield "small-tier", paragraphs(_small_tier(entries), notes)


def _submission(entry: str) -> Submission:
    return Submission.model_validate_json((ENTRIES / entry / SUBMISSION).read_bytes())


def _outdated(entries: Sequence[Submission]) -> Iterator[str]:
    for system in (entry.system for entry in entries):
        if system.params.keys() != default_params(system.name).keys():
            yield f"**The entry of `{system.name}` is for an earlier version, which had other parameters.**"


def _ranking(board: Board) -> str:
    """The figures are those of the site's own tables, which have the intervals."""
    exports = (board.page.parent / SITE_FILES).glob("*.md")
    rankings = (path for path in exports if path.read_text("utf-8").startswith("Ranking\n"))
    shown = {row["System"].replace("\\", ""): row for path in rankings for row in read_table(path)}
    rows = []
    for place in (place for place in board.places if place.rank):
        entry, figures = _submission(place.entry), shown[place.system]
        about = [entry.system.track.capitalize(), place.rank, f"`{entry.system.name}`", entry.date]
        rows.append([*about, *(_LEFT_OUT.sub("", figures.get(column, "")) for column in COLUMNS)])
    return table(["Track", "Rank", "System", "Date of the run", *COLUMNS], rows)


def _small_tier(entries: dict[str, Submission]) -> str:
    def seeds(system: str, cell: str, metric: str) -> list[float]:
        runs = entries[system].cells[cell].runs
        return [getattr(runs[seed].scores, metric) if runs[seed].scores else 0 for seed in sorted(runs)]

    def row(cell: str) -> list[str]:
        return [
            f"`{cell}`",
            *(f"{mean(seeds(system, cell, 'bleu')):.1f}" for system in ("copy", "artetxe")),
            *(listed(seeds(system, cell, "bleu")) for system in ("cooc", "xlmr")),
            *(f"{mean(seeds(system, cell, 'bli')):.1f}" for system in ("cooc", "xlmr")),
        ]

    header = ["Cell", "Floor", "`artetxe`, mean", "`cooc`, by seed", "`xlmr`, by seed"]
    return table([*header, "BLI of `cooc`", "BLI of `xlmr`"], map(row, entries["artetxe"].cells))
