"""`runtime=local`: commands run as processes on this machine."""
