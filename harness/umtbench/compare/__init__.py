"""`bench compare`: paired tests between systems or files, and a page that says why they differ."""
