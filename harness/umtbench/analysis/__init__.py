"""Conclusions from results: mean scores, ceilings, verdicts, and checks of the paper's findings."""
