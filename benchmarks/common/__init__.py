"""What the measurements share: their folders, runs, timing and tables, and the writing of the docs."""
