"""One phrase table from both directions' back-translations (Artetxe, Labaka and Agirre 2019, section 3.4)."""

import numpy as np

from umtkit.errors import ToolkitError
from umtkit.ragged import Offsets, Ragged
from umtkit.smt.phrase_table import PhraseTable


def joint_table(own: PhraseTable, opposite: PhraseTable, max_entries: int) -> PhraseTable:
    """The pairs of `own` that `opposite` has too, so that both phrases occur in real text.

    Each table's targets are real text, so each gives the two scores that predict its targets. Nothing is
    renormalised. Reordering is `own`'s, as is the order of a phrase's entries, best first.
    """
    own_sources, opposite_targets = _numbered(own.sources, opposite.targets)
    own_targets, opposite_sources = _numbered(own.targets, opposite.sources)
    own_owner, opposite_owner = (
        np.repeat(np.arange(len(t.sources)), np.diff(t.first)) for t in (own, opposite)
    )
    _, entries, mirrors = np.intersect1d(
        own_sources[own_owner] << 32 | own_targets,
        opposite_targets << 32 | opposite_sources[opposite_owner],
        assume_unique=True,
        return_indices=True,
    )
    if not len(entries):
        raise ToolkitError("the two directions agree on no phrase pair, so joint refinement has no table")
    in_order = np.argsort(entries)
    owners = own_owner[entries[in_order]]
    kept = in_order[np.arange(len(owners)) - np.searchsorted(owners, owners) < max_entries]
    entries, mirrors = entries[kept], mirrors[kept]
    sources, first = np.unique(own_owner[entries], return_index=True)
    return PhraseTable(
        sources=own.sources[sources],
        first=np.append(first, len(entries)),
        targets=own.targets[entries],
        scores=np.hstack([opposite.scores[mirrors, 2:], own.scores[entries, 2:]]),
        reordering=own.reordering[entries],
    )


def _numbered(first: Ragged, second: Ragged) -> list[Offsets]:
    """A number for each row of each, the same for equal rows."""
    rows = Ragged.joined([first, second]).padded()
    numbers = np.unique(rows.view(f"V{rows.strides[0]}").ravel(), return_inverse=True)[1]
    return np.split(numbers.astype(np.int64), [len(first)])
