"""The `bench` command. It only parses and prints."""

from umtbench.cli.app import main

__all__ = ["main"]
