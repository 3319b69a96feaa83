"""The ranking of the submissions of one track."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

from umtbench.leaderboard.checked import CheckedSubmission
from umtbench.leaderboard.shares import Ceilings
from umtbench.scoring.metrics.bleu import BLEU
from umtbench.stats.bootstrap import ResampledScores
from umtbench.stats.significance import ScoreDifference, is_significant


@dataclass(frozen=True)
class Place:
    entry: CheckedSubmission
    rank: int | None = None
    """None if the entry is incomplete."""
    score: ResampledScores | None = None
    lead: ScoreDifference | None = None
    """The difference to the next entry in the list."""


@dataclass(frozen=True)
class Ranking:
    places: list[Place]
    ceilings: Ceilings | None
    """If there are none, the score is the mean BLEU."""


def rank_entries(track: Sequence[CheckedSubmission], board: Sequence[CheckedSubmission]) -> Ranking:
    """Rank the track's complete entries. The others follow with no rank."""
    ceilings = Ceilings.choose(track, board)
    scored = [(e, ceilings.mean_share(e) if ceilings else e.overall(BLEU)) for e in track if e.is_complete]
    scored.sort(key=lambda pair: -pair[1].mean)
    scores = [score for _, score in scored]
    leads = [*(ScoreDifference.between(*pair) for pair in pairwise(scores)), None]
    ranked = zip(scored, shared_ranks(scores), leads, strict=False)
    places = [Place(entry, rank, score, lead) for (entry, score), rank, lead in ranked]
    return Ranking(places + [Place(entry) for entry in track if not entry.is_complete], ceilings)


def shared_ranks(systems: Sequence[ResampledScores]) -> list[int]:
    """Each system, from the best down, shares the rank above it unless a system with that rank beats it.

    If a tie with one neighbour were enough, one very variable entry could give the whole board the same rank.
    """
    ranks, start = [], 0
    for place, system in enumerate(systems):
        differences = (ScoreDifference.between(above, system) for above in systems[start:place])
        if any(is_significant(difference.p_two_sided) for difference in differences):
            start = place
        ranks.append(start + 1)
    return ranks
