"""`runtime=docker`: images, and containers that keep a system from all but its own files."""
