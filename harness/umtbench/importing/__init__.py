"""`bench import`: files outputs that were made elsewhere as a system's results."""
