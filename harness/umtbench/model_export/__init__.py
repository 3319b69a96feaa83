"""`bench export`: a job's model as files that other tools read."""
