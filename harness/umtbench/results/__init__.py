"""The results folder: its records, how outputs are scored into it, and how it is read as rows."""
