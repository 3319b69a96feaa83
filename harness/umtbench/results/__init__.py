"""Results: stored outcomes as rows and tables."""
