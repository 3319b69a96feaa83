"""Runs a command within its limits, for the runtimes that have no engine to do so."""
