"""Looking after a results folder: `bench status`, `log`, `remove`, `merge` and `clean`."""
