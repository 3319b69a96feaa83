"""Phrase-based statistical translation: language model, alignment, tables, search and tuning."""
