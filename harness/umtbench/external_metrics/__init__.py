"""Metrics that are commands: a folder with a `metric.yaml`. `bundled` holds those that come with umtbench."""
