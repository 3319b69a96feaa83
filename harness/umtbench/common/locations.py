"""Where the bundled files and the data cache are."""

import os
from pathlib import Path

import platformdirs

import umtbench

PACKAGE = Path(umtbench.__file__).resolve().parent
# A wheel has these folders inside the package. A checkout has them at its root, beside harness/.
_BUNDLE = PACKAGE / "bundled" if (PACKAGE / "bundled").is_dir() else PACKAGE.parents[1]

SUITES = _BUNDLE / "suites"
SYSTEMS = _BUNDLE / "systems"
REPORTS = _BUNDLE / "reports"


def data_cache() -> Path:
    """The folder of downloads and extracted corpora, which `BENCH_CACHE` moves."""
    moved = os.environ.get("BENCH_CACHE")
    return Path(moved).expanduser().resolve() if moved else platformdirs.user_cache_path("umtbench")
