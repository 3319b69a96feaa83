"""`runtime=apptainer`: containers for an ordinary user, with no daemon."""
