"""`bench leaderboard`: check every submission, rank those that pass, and write the site."""

import logging
from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from umtbench.common.errors import InputError
from umtbench.common.written import INDEX, SUBMISSION
from umtbench.html.heat_map import heat_chart
from umtbench.html.site import Site
from umtbench.html.site_folder import check_site
from umtbench.leaderboard import checking, tables
from umtbench.leaderboard.checking import SubmissionChecker, SubmissionRefused
from umtbench.leaderboard.ranking import CheckedSubmission, Ranking, rank_entries
from umtbench.leaderboard.settings import BoardSettings
from umtbench.leaderboard.submission import KeeperList
from umtbench.results.folder import ResultsFolder
from umtbench.scoring.metrics.bleu import BLEU

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class BoardRow:
    entry: str
    """The name of the submission's folder."""
    system: str
    track: str
    rank: int | None
    bleu: float | None
    origin: str
    flags: list[str]
    earlier_release: str | None
    """The release that prepared the training text, if the current release prepares different text."""


@dataclass(frozen=True)
class Board:
    page: Path
    places: list[BoardRow]
    refused: dict[str, str]
    """The cause of each refusal, by the name of the submission's folder."""


def build_leaderboard(settings: BoardSettings) -> Board:
    """Check and rank the submissions, and write the site. A refused submission is only left out."""
    folders = _submission_folders(settings)
    check_site(settings.to, "leaderboard")
    tracks: dict[tuple[str, str, str, bool, str], list[CheckedSubmission]] = defaultdict(list)
    refused = {}
    results = ResultsFolder.create(settings.out)
    with SubmissionChecker(settings.suite, results, KeeperList.read(settings.entries)) as checker:
        for folder in folders:
            log.info("checking %s", folder.name)
            try:
                entry = checker.check(folder)
            except SubmissionRefused as error:
                refused[folder.name] = str(error)
                continue
            submission, system, release = entry.submission, entry.submission.system, entry.earlier_release
            # Tracks on the current training text sort first, and then unsupervised before supervised.
            suffix = f", on the earlier training text of umtbench {release}" if release else ""
            key = (suffix, submission.suite, submission.tier, system.supervision == "bitext", system.track)
            tracks[key].append(entry)
    rankings = {
        f"{suite}, tier {tier}: {track}{suffix}": rank_entries(entries)
        for (suffix, suite, tier, _, track), entries in sorted(tracks.items())
    }
    places = [
        BoardRow(
            entry=entry.name,
            system=tables.system_title(entry, ranking),
            track=track,
            rank=rank,
            bleu=entry.overall(BLEU).mean if rank else None,
            origin=entry.origin,
            flags=entry.flags,
            earlier_release=entry.earlier_release,
        )
        for track, ranking in rankings.items()
        for rank, entry in ranking
    ]
    return Board(_write_site(Site(settings.to), rankings, checker.credits), places, refused)


def _submission_folders(settings: BoardSettings) -> list[Path]:
    entries = settings.entries
    if not entries.is_dir():
        raise InputError(f"there is no folder {entries}; use `bench submit` first, or set entries=")
    if (entries / SUBMISSION).exists():
        raise InputError(f"{entries} is one submission; set entries= to the folder that holds it")
    for key, folder in (("to", settings.to), ("out", settings.out)):
        if folder.resolve().is_relative_to(entries.resolve()):
            raise InputError(f"{key}={folder} lies among the submissions; name a folder outside {entries}")
    # Hidden folders, and the one that macOS adds to archives, are not submissions.
    return [
        path for path in sorted(entries.iterdir()) if path.is_dir() and not path.name.startswith((".", "__"))
    ]


def _write_site(site: Site, rankings: Mapping[str, Ranking], credits: Mapping[str, str]) -> Path:
    sections = []
    entries = [entry for ranking in rankings.values() for _, entry in ranking]
    pages = {entry.name: site.address(entry.name) for entry in entries}
    for track, ranking in rankings.items():
        gains = tables.gain_table(ranking, pages)
        ranks = site.table(tables.ranking_table(ranking, pages), track)
        heat_map = site.table(gains, track, chart=heat_chart(gains))
        sections.append((track, ranking[0][1].earlier_release, [ranks, heat_map]))
        for rank, entry in ranking:
            shown = [site.table(make(entry), entry.name) for make in (tables.cell_table, tables.cost_table)]
            site.page(pages[entry.name], "entry", entry=entry, track=track, rank=rank, tables=shown)
    signatures = sorted({cell.floor.bleu_signature for entry in entries for cell in entry.cells.values()})
    site.page(
        INDEX, "leaderboard", sections=sections, credits=credits, signatures=signatures, limits=checking
    )
    return site.finish("leaderboard")
