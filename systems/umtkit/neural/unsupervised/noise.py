"""The noise model of Lample et al. (2018): shuffle, drop, and blank."""

import numpy as np

from umtkit.neural.unsupervised.settings import NoiseSettings
from umtkit.ragged import Ragged


def with_noise(text: Ragged, settings: NoiseSettings, blank: int, random: np.random.Generator) -> Ragged:
    """No row of `text` may be empty, and none becomes empty."""
    size, rows = len(text.values), np.repeat(np.arange(len(text)), text.lengths)
    values = text.values[np.lexsort([text.positions() + settings.shuffle * random.random(size), rows])]
    kept = random.random(size) >= settings.drop
    emptied = np.flatnonzero(np.bincount(rows[kept], minlength=len(text)) == 0)
    kept[text.offsets[emptied] + random.integers(text.lengths[emptied])] = True
    values[random.random(size) < settings.blank] = blank
    return Ragged(values, text.offsets).where(kept)
