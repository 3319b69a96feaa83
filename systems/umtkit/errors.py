"""The error that a system reports in one line, with no traceback."""


class ToolkitError(Exception):
    """Text, settings or files that cannot be used. The message says why, and what to do."""
