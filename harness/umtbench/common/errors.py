"""The error that the command line reports with exit status 2 and no traceback."""


class InputError(Exception):
    """Bad input. The message says what is wrong, where, and what to do about it."""
