"""The measurements behind the figures in the docs. `make measurements` runs them; see catalogue.py."""
