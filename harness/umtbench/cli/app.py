"""Dispatch, exit statuses and the format of messages."""

import logging
import os
import signal
import sys
from collections.abc import Callable
from typing import Annotated

import typer

from umtbench.cli import authoring, commands, doctor, gate, keys
from umtbench.errors import InputError
from umtbench.settings import RunSettings

log = logging.getLogger("umtbench")

BAD_INPUT = 2
INTERRUPTED = 130

app = typer.Typer(
    help="Benchmark unsupervised machine translation. Arguments are key=value.",
    add_completion=False,
    no_args_is_help=True,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"]},
)


def _add(name: str, model: type[keys.Keys], action: Callable[[keys.Keys], int]) -> None:
    @app.command(
        name,
        help=f"{action.__doc__}\n\n{keys.describe_keys(model)}",
        context_settings={"ignore_unknown_options": True},
    )
    def command(
        words: Annotated[list[str] | None, typer.Argument(metavar="KEY=VALUE", hidden=True)] = None,
    ) -> None:
        raise typer.Exit(_exit_status(lambda: action(keys.parse_keys(model, name, words or []))))


def _exit_status(action: Callable[[], int]) -> int:
    try:
        status = action()
        sys.stdout.flush()
    except KeyboardInterrupt:
        log.info("interrupted; the same command goes on from here")
        return INTERRUPTED
    except BrokenPipeError:
        # The reader has gone, as `head` does. Python would otherwise complain again when it exits.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 128 + signal.SIGPIPE
    except (InputError, OSError) as error:
        if isinstance(error, OSError) and error.filename:
            log.error("cannot use %s: %s", error.filename, error.strerror)
        else:
            log.error("%s", error)
        return BAD_INPUT
    return status


class _Formatter(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        prefix = f"{record.levelname.lower()}: " if record.levelno > logging.INFO else ""
        return prefix + record.getMessage()


_add("run", RunSettings, commands.run)
_add("results", keys.ResultsKeys, commands.results)
_add("report", keys.ReportKeys, commands.report)
_add("score", keys.ScoreKeys, commands.score)
_add("translate", keys.TranslateKeys, commands.translate)
_add("list", keys.ListKeys, commands.list_bundled)
_add("data", keys.DataKeys, commands.data)
_add("doctor", doctor.DoctorKeys, doctor.doctor)
_add("init", authoring.InitKeys, authoring.init)
_add("check", authoring.CheckKeys, authoring.check)
_add("gate", gate.GateKeys, gate.gate)


def main() -> None:
    handler = logging.StreamHandler()
    handler.setFormatter(_Formatter())
    log.handlers = [handler]
    log.setLevel(logging.INFO)
    log.propagate = False
    # SIGINT too: a shell starts background commands with it ignored.
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, signal.default_int_handler)
    app(prog_name="bench")
