"""Whether a candidate's results are worse than a baseline's. docs/gate.md states the rule."""
