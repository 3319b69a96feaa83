"""Corpora made from the translations that Debian ships: fetched, extracted, cleaned, pinned and cached."""

from umtbench.sources.cache import is_cached, load
from umtbench.sources.documents import Document, Extraction
from umtbench.sources.recipe import DebianSource

__all__ = ["DebianSource", "Document", "Extraction", "is_cached", "load"]
