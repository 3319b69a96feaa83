"""Checks that torch can compute on a job's GPUs, and names the driver or the build that is needed."""
