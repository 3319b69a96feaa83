"""Helpers that know nothing of MT: files, locks, hashes, errors and plain tables."""
