"""Where text comes from: the translations that Debian ships, published files, and users' own."""

from umtbench.sources.debian.cache import fingerprint, is_cached, load
from umtbench.sources.debian.documents import Document, Extraction
from umtbench.sources.debian.recipe import DebianSource

__all__ = ["DebianSource", "Document", "Extraction", "fingerprint", "is_cached", "load"]
