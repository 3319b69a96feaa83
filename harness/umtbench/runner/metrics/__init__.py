"""Runs the metrics of `metrics=`, and adds their scores to finished jobs."""
