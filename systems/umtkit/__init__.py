"""Building blocks for statistical and unsupervised machine translation."""

import hashlib
from pathlib import Path

from umtkit._native import SOURCE_HASH


def _source_hash() -> str:
    """The hash of the C++ sources, as CMakeLists.txt computes it."""
    sources = sorted((Path(__file__).parent / "native").glob("*.[ch]pp"))
    hashes = "".join(hashlib.sha256(source.read_bytes()).hexdigest() for source in sources)
    return hashlib.sha256(hashes.encode()).hexdigest()


# A job is identified by the sources, so results of an older build would be stored under the new code.
if _source_hash() != SOURCE_HASH:
    raise ImportError("umtkit's C++ has changed since it was built; run `make`, or install umtbench again")
