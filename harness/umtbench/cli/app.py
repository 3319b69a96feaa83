"""Chooses the command, formats its messages, and turns its errors into exit statuses."""

import gc
import logging
import signal
import sys
from collections.abc import Callable
from pkgutil import resolve_name
from typing import Annotated, get_type_hints

import typer

from umtbench.cli.output import flush_streams
from umtbench.common.errors import InputError
from umtbench.common.printed import note_redirected_output

log = logging.getLogger("umtbench")

BAD_INPUT = 2

# Each function takes the model of its keys, and returns the exit status.
COMMANDS = {
    "run": ("commands:run", "Train and score systems on a suite, then write the report."),
    "results": ("commands:results", "Print the results of every current job."),
    "report": ("commands:report", "Write the results as HTML pages, with their tables and figures as files."),
    "score": ("commands:score", "Give BLEU, chrF and other metrics for files of translations."),
    "compare": ("compare:compare", "Test whether systems or files of translations differ, and say why."),
    "import": ("importing:import_outputs", "File outputs that were made elsewhere as a system's results."),
    "status": ("upkeep:status", "Show which jobs are running, where and for how long, and why any failed."),
    "log": ("upkeep:log", "Print a job's logs."),
    "remove": ("upkeep:remove", "Remove chosen jobs from a results folder."),
    "merge": ("upkeep:merge", "Copy the jobs of other results folders into one."),
    "clean": ("upkeep:clean", "Free the disk space that no current result needs."),
    "export": ("model_export:export", "Write a job's lexicon, embeddings, phrase table and language model."),
    "translate": ("commands:translate", "Translate text with the model that a job trained."),
    "list": ("commands:list_bundled", "List the bundled suites and systems, and the suites' cells."),
    "data": ("commands:data", "List a suite's corpora, or fetch and describe them."),
    "data export": ("commands:export", "Write cells' prepared text as plain files, with their hashes."),
    "doctor": (
        "doctor:doctor",
        "Check the compiler, engine, GPU, disk and data, and say how to fix each fault.",
    ),
    "diagnose": (
        "diagnose:diagnose",
        "Forecast from two monolingual corpora whether unsupervised MT will work on them.",
    ),
    "init": (
        "authoring:init",
        "Write a small working system, with its Dockerfile and a GitHub Actions workflow.",
    ),
    "check": ("authoring:check", "Check on made-up text that a system keeps the contract."),
    "gate": (
        "gate:gate",
        "Compare two results folders. Exit with 1 on a regression, and 2 if they are not comparable.",
    ),
    "submit": ("leaderboard:submit", "Pack one system's outputs, lexicons and provenance for a leaderboard."),
    "leaderboard": (
        "leaderboard:leaderboard",
        "Rescore every submission and write the board's site. Exit with 1 if one is refused.",
    ),
}


def _app(chosen: str | None) -> typer.Typer:
    """Only the chosen command's code is imported, so that `--help` is quick."""
    app = typer.Typer(
        help="Benchmark unsupervised machine translation. Arguments are key=value.",
        add_completion=False,
        no_args_is_help=True,
        rich_markup_mode=None,
        pretty_exceptions_enable=False,
        context_settings={"help_option_names": ["-h", "--help"]},
    )
    for name, (function, summary) in COMMANDS.items():
        if name == chosen:
            _add(app, name, summary, resolve_name(f"umtbench.cli.{function}"))
        else:
            app.command(name, help=summary)(lambda: None)
    return app


def _add(app: typer.Typer, name: str, summary: str, action: Callable[..., int]) -> None:
    from umtbench.cli import keys

    model = get_type_hints(action)["keys"]

    @app.command(
        name,
        help=f"{summary}\n\n{keys.describe_keys(model)}",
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
    except BrokenPipeError:
        # The reader closed the pipe, as `head` does.
        return 128 + signal.SIGPIPE
    except (InputError, OSError) as error:
        if isinstance(error, OSError) and error.filename:
            log.error("cannot use %s: %s", error.filename, error.strerror)
        else:
            log.error("%s", error)
        return BAD_INPUT
    except ValueError as error:
        # Python and pydantic both give this message for a file name that is not UTF-8.
        if "surrogates not allowed" not in str(error):
            raise
        name = f" ({error.object[:200]!a})" if isinstance(error, UnicodeEncodeError) else ""
        log.error("a file's name or an argument is not UTF-8%s, so it cannot be recorded; rename it", name)
        return BAD_INPUT
    return status


class _Formatter(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        prefix = f"{record.levelname.lower()}: " if record.levelno > logging.INFO else ""
        return prefix + record.getMessage()


def dispatch() -> None:
    handler = logging.StreamHandler()
    handler.setFormatter(_Formatter())
    log.handlers = [handler]
    log.setLevel(logging.INFO)
    log.propagate = False
    words = sys.argv[1:]
    if words[:2] == ["data", "export"]:
        words[:2] = ["data export"]
    # Scoring makes millions of small objects. By default, Python looks for cycles after every 700.
    gc.set_threshold(20_000)
    try:
        _app(next((word for word in words if word in COMMANDS), None))(words, prog_name="bench")
    finally:
        flush_streams()
        note_redirected_output()
