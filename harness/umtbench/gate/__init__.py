"""The test of whether a candidate is worse than a baseline. docs/statistics.md states the rule."""
