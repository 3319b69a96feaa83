"""Whether a candidate's results are worse than a baseline's. docs/statistics.md states the rule."""
