"""`bench leaderboard`: check every submission, rank those that pass, and write the site."""

import logging
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import groupby
from pathlib import Path
from typing import TypeVar

from umtbench.common.errors import InputError
from umtbench.common.written import INDEX, SUBMISSION
from umtbench.html.heat_map import heat_chart
from umtbench.html.site import Site
from umtbench.html.site_folder import check_site
from umtbench.leaderboard import checking, tables
from umtbench.leaderboard.checked import CheckedSubmission
from umtbench.leaderboard.checking import SubmissionChecker, SubmissionRefused
from umtbench.leaderboard.earlier import EarlierSubmission, stored_cell_table, stored_score_table
from umtbench.leaderboard.ranking import Place, Ranking, rank_entries
from umtbench.leaderboard.settings import BoardSettings
from umtbench.leaderboard.submission import KeeperList
from umtbench.results.folder import ResultsFolder
from umtbench.scoring.metrics.bleu import BLEU

log = logging.getLogger(__name__)

_EARLIER_RELEASE = "0.1.0"
_Entry = TypeVar("_Entry", CheckedSubmission, EarlierSubmission)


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
    earlier_release: str | None = None
    """The release that prepared the training text, if the current release prepares different text."""
    gap_closed: float | None = None
    """The score that decides the rank, in percent. None if the track is ranked by BLEU."""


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
    checked, earlier, refused = [], [], {}
    results = ResultsFolder.create(settings.out)
    keeper = KeeperList.read(settings.entries)
    with results.in_use(), SubmissionChecker(settings.suite, results, keeper) as checker:
        for folder in folders:
            log.info("checking %s", folder.name)
            try:
                entry = checker.check(folder)
            except SubmissionRefused as error:
                refused[folder.name] = str(error)
                continue
            if isinstance(entry, EarlierSubmission):
                earlier.append(entry)
            else:
                checked.append(entry)
    rankings = {track: rank_entries(entries, checked) for track, entries in _by_track(checked).items()}
    unranked = {f"{track}, on earlier text": entries for track, entries in _by_track(earlier).items()}
    places = [_ranked_row(track, ranking, p) for track, ranking in rankings.items() for p in ranking.places]
    places += [_earlier_row(track, entry) for track, entries in unranked.items() for entry in entries]
    return Board(_write_site(Site(settings.to), rankings, unranked, checker.credits), places, refused)


def _by_track(entries: Sequence[_Entry]) -> dict[str, list[_Entry]]:
    """Group entries under the titles of their tracks, with unsupervised tracks before supervised ones."""

    def key(entry: _Entry) -> tuple[str, str, bool, str]:
        submission = entry.submission
        return (
            submission.suite,
            submission.tier,
            submission.system.supervision == "bitext",
            submission.system.track,
        )

    groups = groupby(sorted(entries, key=key), key)
    return {f"{suite}, tier {tier}: {track}": list(group) for (suite, tier, _, track), group in groups}


def _ranked_row(track: str, ranking: Ranking, place: Place) -> BoardRow:
    entry = place.entry
    return BoardRow(
        entry=entry.name,
        system=tables.system_title(entry, ranking),
        track=track,
        rank=place.rank,
        bleu=entry.overall(BLEU).mean if place.rank else None,
        origin=entry.origin,
        flags=entry.flags,
        gap_closed=place.score.mean if place.score and ranking.ceilings else None,
    )


def _earlier_row(track: str, entry: EarlierSubmission) -> BoardRow:
    title = entry.submission.system.title
    return BoardRow(entry.name, title, track, None, entry.mean("bleu"), entry.origin, [], _EARLIER_RELEASE)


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


def _write_site(
    site: Site,
    rankings: Mapping[str, Ranking],
    unranked: Mapping[str, Sequence[EarlierSubmission]],
    credits: Mapping[str, str],
) -> Path:
    checked = [place.entry for ranking in rankings.values() for place in ranking.places]
    names = [entry.name for entry in checked] + [entry.name for group in unranked.values() for entry in group]
    pages = {name: site.address(name) for name in names}
    sections, earlier_sections, pretraining = [], [], {}
    for track, ranking in rankings.items():
        gains = tables.gain_table(ranking, pages)
        shown = [
            site.table(make(ranking, pages), track) for make in (tables.ranking_table, tables.question_table)
        ]
        shown.append(site.table(gains, track, chart=heat_chart(gains)))
        members = [place.entry for place in ranking.places]
        sections.append((track, shown, _warnings(members)))
        pretraining[track] = members[0].submission.system.pretraining
        for place in ranking.places:
            entry = place.entry
            shown = [
                site.table(g, entry.name)
                for g in (tables.cell_table(entry), tables.cost_table(entry.submission))
            ]
            details = {"rank": place.rank, "flags": entry.flags, "warnings": _warnings([entry])}
            site.page(
                pages[entry.name],
                "entry",
                entry=entry,
                track=track,
                tables=shown,
                is_earlier=False,
                **details,
            )
    for track, entries in unranked.items():
        earlier_sections.append((track, site.table(stored_score_table(entries, pages), track)))
        pretraining[track] = entries[0].submission.system.pretraining
        for old in entries:
            shown = [
                site.table(g, old.name) for g in (stored_cell_table(old), tables.cost_table(old.submission))
            ]
            site.page(pages[old.name], "entry", entry=old, track=track, tables=shown, is_earlier=True)
    site.page(
        INDEX,
        "leaderboard",
        sections=sections,
        earlier=earlier_sections,
        pretraining=pretraining,
        suites=sorted({(entry.submission.suite, entry.submission.tier) for entry in checked}),
        credits=credits,
        signatures=sorted({cell.floor.bleu_signature for entry in checked for cell in entry.cells.values()}),
        limits=checking,
    )
    return site.finish("leaderboard")


def _warnings(entries: Sequence[CheckedSubmission]) -> dict[str, list[str]]:
    """The ids of the cells that have each warning about their text."""
    places = defaultdict(list)
    for name, cell in {name: cell for entry in entries for name, cell in entry.cells.items()}.items():
        for warning in cell.warnings:
            places[warning].append(name)
    return dict(places)
