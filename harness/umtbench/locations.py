"""Where the bundled files and the data cache are."""

import os
from pathlib import Path

import platformdirs

_PACKAGE = Path(__file__).resolve().parent
# A wheel carries these folders inside the package; a checkout keeps them at its root.
_BUNDLE = _PACKAGE / "bundled" if (_PACKAGE / "bundled").is_dir() else _PACKAGE.parents[1]

SUITES = _BUNDLE / "suites"
SYSTEMS = _BUNDLE / "systems"
REPORTS = _BUNDLE / "reports"


def data_cache() -> Path:
    """The folder of downloads and extracted corpora, which `BENCH_CACHE` moves."""
    moved = os.environ.get("BENCH_CACHE")
    return Path(moved).expanduser().resolve() if moved else platformdirs.user_cache_path("umtbench")
