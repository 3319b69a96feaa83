"""Where text comes from: the translations that Debian ships, published files, and users' own."""

from umtbench.sources.cache import fingerprint, is_cached, load
from umtbench.sources.documents import Document, Extraction
from umtbench.sources.recipe import DebianSource

__all__ = ["DebianSource", "Document", "Extraction", "fingerprint", "is_cached", "load"]
