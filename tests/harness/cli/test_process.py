"""`bench` as a process: its signals and its standard streams."""

import signal
import subprocess
import sys
from itertools import cycle
from pathlib import Path

import pytest

# In place of a command, `main` runs the test's statements.
PROGRAM = """
import signal, threading, time
from umtbench.cli import app, main

def wait():
    print("waiting", flush=True)
    time.sleep(600)

def dispatch():
{}

app.dispatch = dispatch
main()
"""
COMMANDS = {
    "cleans up": ["try: wait()", "finally: signal.raise_signal(2); print('clean')"],
    "turns it into another error": ["try: wait()", "except KeyboardInterrupt: raise ImportError"],
    "swallows it": ["try: wait()", "except KeyboardInterrupt: time.sleep(600)"],
    "has a busy thread": ["threading.Thread(target=time.sleep, args=[600]).start()", "wait()"],
    "is inside exec": ["exec('wait()')"],
}


@pytest.mark.parametrize(("command", "number"), list(zip(COMMANDS, cycle([signal.SIGINT, signal.SIGTERM]))))
def test_a_signal_ends_any_command(command, number):
    program = PROGRAM.format("\n".join(f"    {line}" for line in COMMANDS[command]))
    with subprocess.Popen(
        [sys.executable, "-c", program], stdout=subprocess.PIPE, stderr=subprocess.PIPE
    ) as bench:
        try:
            bench.stdout.readline()
            bench.send_signal(number)
            out, err = bench.communicate(timeout=60)
        finally:
            bench.kill()
    assert (bench.returncode, err) == (130, b"interrupted; the same command goes on from here\n")
    assert out == (b"clean\n" if command == "cleans up" else b"")


def test_a_signal_that_does_not_wake_the_main_thread_still_lets_it_clean_up():
    """The timer's thread gets this signal. One that comes just before a blocking call has the same effect."""
    lines = [
        "threading.Timer(0.3, signal.raise_signal, [2]).start()",
        "try: wait()",
        "finally: print('clean')",
    ]
    program = PROGRAM.format("\n".join(f"    {line}" for line in lines))
    done = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True, timeout=60)
    assert (done.returncode, done.stdout) == (130, "waiting\nclean\n")


def test_no_library_is_imported_before_signals_are_handled():
    program = "import sys, umtbench.cli; print({'typer', 'pydantic', 'numpy'} & sys.modules.keys())"
    assert subprocess.check_output([sys.executable, "-c", program], text=True) == "set()\n"


def score(redirection, hyp="test.fr"):
    command = f'"$0" -m umtbench score hyp={hyp} ref=test.en {redirection}'
    return subprocess.run(["sh", "-c", command, sys.executable], capture_output=True, text=True)


def test_closed_streams_are_the_null_device(project):
    finished = score("<&- >&-")
    assert (finished.returncode, finished.stderr) == (0, "")
    finished = score("2>&-", hyp="/dev/stderr")
    assert (finished.returncode, finished.stdout) == (2, "")


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="there is no device that is always full")
def test_a_full_disk_under_standard_output(project):
    finished = score(">/dev/full")
    assert (finished.returncode, finished.stderr) == (2, "error: [Errno 28] No space left on device\n")
