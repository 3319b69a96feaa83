"""`bench submit` and `bench leaderboard`."""

import logging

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
    tracks: dict[str, list[list[str]]] = {}
    for place in board.places:
        bleu = "incomplete" if place.bleu is None else f"{place.bleu:.2f}"
        tracks.setdefault(place.track, []).append([str(place.rank or "-"), place.system, bleu, place.origin])
        if place.flags:
            warning = f"{place.entry} is implausibly close to the references: {place.flags[0]}"
            log.warning("%s", one_line(warning))
    header = ["rank", "system", "BLEU", "origin"]
    tables = [Table(header, rows, ["rank", "BLEU"], track).as_text() for track, rows in tracks.items()]
    show("\n\n".join(tables) or "No entries.")
    log.info("site: %s", board.page)
    for entry, cause in board.refused.items():
        log.error("%s", one_line(f"refused {entry}: {cause}"))
    return int(bool(board.refused))
