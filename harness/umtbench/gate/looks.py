"""When the gate looks at a cell that gets more seeds, and how much of the allowed error each look may use."""

from itertools import pairwise

_MIN_FIRST_LOOK = 3


def looks(max_seeds: int) -> list[int]:
    """The numbers of seeds at which a cell is judged. Each is about twice the one before: 3, 6, 12."""
    half = (max_seeds + 1) // 2
    return [*looks(half), max_seeds] if half >= _MIN_FIRST_LOOK else [max_seeds]


def error_share(seeds: int, max_seeds: int | None) -> float:
    """Each look gets the share of the seeds that it adds (Lan and DeMets 1983), so the shares sum to 1.

    The share depends only on the seeds that a cell has. So repeating the gate gives no further chance.
    """
    if max_seeds is None:
        return 1
    reached = [
        (look - before) / max_seeds for before, look in pairwise([0, *looks(max_seeds)]) if look <= seeds
    ]
    return reached[-1] if reached else 0


def next_look(seeds: int, max_seeds: int) -> int | None:
    return next((look for look in looks(max_seeds) if look > seeds), None)
