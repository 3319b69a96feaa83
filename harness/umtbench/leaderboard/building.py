"""`bench leaderboard`: check every submission, rank those that pass, and write the site."""

import logging
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from umtbench.common.errors import InputError
from umtbench.common.written import INDEX
from umtbench.html.heat import heat_chart
from umtbench.html.ownership import check_site
from umtbench.html.site import Site
from umtbench.leaderboard import checking, tables
from umtbench.leaderboard.checking import CheckedSubmission, Checker, Refused
from umtbench.leaderboard.ranking import Standing, ranked
from umtbench.leaderboard.settings import BoardSettings
from umtbench.leaderboard.submission import SUBMISSION, Keeper
from umtbench.results.folder import ResultsFolder

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Place:
    entry: str
    """The submission's folder."""
    system: str
    track: str
    rank: int | None
    bleu: float | None
    origin: str
    flags: list[str]
    earlier_release: str | None
    """The release whose training text it had, if today's is different."""


@dataclass(frozen=True)
class Board:
    page: Path
    places: list[Place]
    refused: dict[str, str]
    """By folder: why."""


def build_leaderboard(settings: BoardSettings) -> Board:
    """A refused submission is left off the site, and keeps no other from it."""
    folders = _submissions(settings)
    check_site(settings.to, "leaderboard")
    tracks: dict[tuple[str, str, str, bool, str], list[Standing]] = {}
    refused = {}
    with Checker(settings.suite, ResultsFolder.create(settings.out), Keeper.of(settings.entries)) as checker:
        for folder in folders:
            log.info("checking %s", folder.name)
            try:
                entrant = checker.check(folder)
            except Refused as error:
                refused[folder.name] = str(error)
                continue
            given, system = entrant.submission, entrant.submission.system
            # Tracks on today's text sort first.
            text = (
                f", on the earlier training text of umtbench {entrant.earlier_release}"
                if entrant.earlier_release
                else ""
            )
            key = (text, given.suite, given.tier, system.supervision == "bitext", system.track)
            tracks.setdefault(key, []).append(Standing(entrant))
    rankings = {
        f"{suite}, tier {tier}: {track}{text}": ranked(standings)
        for (text, suite, tier, _, track), standings in sorted(tracks.items())
    }
    places = [
        Place(
            entry=standing.entrant.name,
            system=tables.title(standing.entrant, ranking),
            track=track,
            rank=rank,
            bleu=standing.mean("BLEU").value if rank else None,
            origin=tables.assurance(standing.entrant),
            flags=standing.entrant.flags,
            earlier_release=standing.entrant.earlier_release,
        )
        for track, ranking in rankings.items()
        for rank, standing in ranking
    ]
    return Board(_write_site(Site(settings.to), rankings, checker.credits), places, refused)


def _submissions(settings: BoardSettings) -> list[Path]:
    entries = settings.entries
    if not entries.is_dir():
        raise InputError(f"there is no folder {entries}; use `bench submit` first, or set entries=")
    if (entries / SUBMISSION).exists():
        raise InputError(f"{entries} is one submission; set entries= to the folder that holds it")
    for key, folder in (("to", settings.to), ("out", settings.out)):
        if folder.resolve().is_relative_to(entries.resolve()):
            raise InputError(f"{key}={folder} lies among the submissions; name a folder outside {entries}")
    # Hidden folders, and the one that macOS adds to archives, are no one's submission.
    return [
        path for path in sorted(entries.iterdir()) if path.is_dir() and not path.name.startswith((".", "__"))
    ]


def _write_site(site: Site, rankings: Mapping[str, tables.Ranking], credits: Mapping[str, str]) -> Path:
    sections = []
    entrants: Sequence[CheckedSubmission] = [s.entrant for ranking in rankings.values() for _, s in ranking]
    pages = {entrant.name: site.address(entrant.name) for entrant in entrants}
    for track, ranking in rankings.items():
        gains = tables.gains(ranking, pages)
        exhibits = [
            site.table(tables.standings(ranking, pages), track),
            site.table(gains, track, drawn=heat_chart(gains)),
        ]
        sections.append((track, ranking[0][1].entrant.earlier_release, exhibits))
        for rank, standing in ranking:
            entrant = standing.entrant
            site.page(
                pages[entrant.name],
                "entry",
                entrant=entrant,
                track=track,
                rank=rank,
                assurance=tables.assurance(entrant),
                tables=[
                    site.table(grid, entrant.name) for grid in (tables.cells(entrant), tables.cost(entrant))
                ],
            )
    site.page(
        INDEX,
        "leaderboard",
        sections=sections,
        credits=credits,
        signatures=sorted(
            {cell.cell.bleu_signature for entrant in entrants for cell in entrant.cells.values()}
        ),
        limits=checking,
    )
    return site.finish("leaderboard")
