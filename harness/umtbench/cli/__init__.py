"""The `bench` command. It only parses and prints."""

from umtbench.cli.interrupts import ending_on_interrupt
from umtbench.cli.output import open_closed_streams


def main() -> None:
    open_closed_streams()
    with ending_on_interrupt():
        # Imported here, so that Ctrl-C during the imports is handled too.
        from umtbench.cli.app import dispatch

        dispatch()
