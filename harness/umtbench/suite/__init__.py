"""Suites: which corpora, tests and cells a benchmark has."""
