"""One phrase table from both directions' back-translations (Artetxe, Labaka and Agirre 2019, section 3.4)."""

import numpy as np

from umtkit import _native
from umtkit.errors import ToolkitError
from umtkit.smt.phrase_table import PhraseTable


def joint_table(own: PhraseTable, opposite: PhraseTable, max_entries: int) -> PhraseTable:
    """The pairs of `own` that `opposite` has too, so that both phrases occur in real text.

    Each table's targets are real text, so each gives the two scores that predict its targets. Nothing is
    renormalised. Reordering is `own`'s, as is the order of a phrase's entries, best first.
    """
    table = PhraseTable.joined(_shared(part, opposite, max_entries) for part in own.parts())
    if not len(table):
        raise ToolkitError("the two directions agree on no phrase pair, so joint refinement has no table")
    return table


def _shared(own: PhraseTable, opposite: PhraseTable, max_entries: int) -> PhraseTable:
    owner = np.repeat(np.arange(len(own.sources)), np.diff(own.first))
    mirror = _native.find_entries(opposite, own.targets, own.sources[owner])
    shared = np.flatnonzero(mirror >= 0)
    entries = shared[np.arange(len(shared)) - np.searchsorted(owner[shared], owner[shared]) < max_entries]
    sources, first = np.unique(owner[entries], return_index=True)
    return PhraseTable(
        keys=own.keys[sources],
        sources=own.sources[sources],
        first=np.append(first, len(entries)),
        targets=own.targets[entries],
        scores=np.hstack([opposite.scores[mirror[entries], 2:], own.scores[entries, 2:]]),
        reordering=own.reordering[entries],
    )
