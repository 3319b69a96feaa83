"""Corpora made from the translations in Debian packages."""
