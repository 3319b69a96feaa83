"""The error that a system reports in one line, with no traceback."""


class ToolkitError(Exception):
    """Some text, settings or files cannot be used. The message says why, and what to do."""
