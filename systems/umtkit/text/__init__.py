"""Tokenising, truecasing and cleaning raw lines, and turning translations back into text."""
