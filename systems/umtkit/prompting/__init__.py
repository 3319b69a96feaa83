"""Prompts for pretrained models, with examples and word translations from a cell's text."""
