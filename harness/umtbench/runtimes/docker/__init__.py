"""`runtime=docker`: images, and containers in which a system sees only its own files."""
