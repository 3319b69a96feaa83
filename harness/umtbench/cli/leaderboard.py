"""`bench submit` and `bench leaderboard`."""

import logging
from itertools import groupby

from umtbench.cli.output import show
from umtbench.common.tables import Table, one_line
from umtbench.leaderboard.settings import BoardSettings, SubmitSettings

log = logging.getLogger(__name__)


def submit(keys: SubmitSettings) -> int:
    from umtbench.leaderboard import packing

    show(str(packing.submit(keys)))
    return 0


def leaderboard(keys: BoardSettings) -> int:
    from umtbench.leaderboard.building import build_leaderboard

    board = build_leaderboard(keys)
    tables = []
    for track, group in groupby(board.places, lambda place: place.track):
        places = list(group)
        has_shares = any(place.gap_closed is not None for place in places)
        header = ["rank", "system", *["gap closed, %"] * has_shares, "BLEU", "origin"]
        rows = []
        for place in places:
            figures = [place.gap_closed, place.bleu] if has_shares else [place.bleu]
            shown = ["incomplete" if figure is None else f"{figure:z.2f}" for figure in figures]
            rows.append([str(place.rank or "-"), place.system, *shown, place.origin])
            if place.flags:
                warning = f"{place.entry} is implausibly close to the references: {place.flags[0]}"
                log.warning("%s", one_line(warning))
        footer = "These are stored scores, neither checked nor ranked." if places[0].earlier_release else ""
        tables.append(Table(header, rows, ["rank", "gap closed, %", "BLEU"], track, footer).as_text())
    show("\n\n".join(tables) or "No entries.")
    log.info("site: %s", board.page)
    for entry, cause in board.refused.items():
        log.error("%s", one_line(f"refused {entry}: {cause}"))
    return int(bool(board.refused))
