"""A benchmark harness that shows when unsupervised machine translation works."""
