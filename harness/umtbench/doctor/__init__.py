"""`bench doctor`: checks whether this machine can run a suite."""
