"""Chooses the command, formats its messages, and turns its errors into exit statuses."""

import difflib
import logging
import signal
import sys
from collections.abc import Callable, Sequence
from pkgutil import resolve_name
from typing import TYPE_CHECKING, Annotated, get_type_hints

import typer

from umtbench.cli.output import flush_streams, show
from umtbench.common.errors import InputError
from umtbench.common.printed import note_redirected_output

if TYPE_CHECKING:
    from umtbench.common.config import Config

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
        "Check the compiler, Docker, Apptainer, GPU, disk and data, and say how to fix each fault.",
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
    "pack": ("pack:pack", "Write systems' images to files, for Apptainer on a machine without Docker."),
    "gate": (
        "gate:gate",
        "Compare two results folders. Exit with 1 on a regression, and 2 if they are not comparable.",
    ),
    "submit": ("leaderboard:submit", "Pack one system's outputs, lexicons and provenance for a leaderboard."),
    "leaderboard": (
        "leaderboard:leaderboard",
        "Rescore every submission and write the board's site. Exit with 1 if one is refused.",
    ),
    "completion": ("completion:completion", "Print the script that completes commands in bash, zsh or fish."),
}
HELP_SUMMARY = "List the commands, or the keys of one: bench help COMMAND."

_HELP_OPTIONS = ["-h", "--help"]


def load_command(name: str) -> tuple[Callable[..., int], type["Config"]]:
    """Import a command's function and the model of its keys."""
    action = resolve_name(f"umtbench.cli.{COMMANDS[name][0]}")
    return action, get_type_hints(action)["keys"]


def _app(chosen: str | None, words: Sequence[str]) -> typer.Typer:
    """Only the chosen command's code is imported, so that `--help` is quick."""
    app = typer.Typer(
        help="Benchmark unsupervised machine translation. Arguments are key=value or --key value.",
        add_completion=False,
        no_args_is_help=True,
        rich_markup_mode=None,
        pretty_exceptions_enable=False,
        context_settings={"help_option_names": _HELP_OPTIONS},
    )
    app.callback()(_options)
    for name, (_, summary) in COMMANDS.items():
        if name == chosen:
            _add(app, name, summary, words)
        else:
            app.command(name, short_help=summary)(lambda: None)
    app.command("help", help=HELP_SUMMARY, options_metavar="[COMMAND]")(lambda: None)
    return app


def _show_version(wanted: bool) -> None:
    if wanted:
        from importlib.metadata import version

        show(f"umtbench {version('umtbench')}")
        raise typer.Exit


def _options(
    version: Annotated[
        bool, typer.Option("--version", callback=_show_version, help="Show the version and exit.")
    ] = False,
) -> None:
    pass


def _add(app: typer.Typer, name: str, summary: str, words: Sequence[str]) -> None:
    from umtbench.cli import keys

    action, model = load_command(name)

    @app.command(name, help=f"{summary}\n\n{keys.describe_keys(model)}", options_metavar="[KEY=VALUE]...")
    def command() -> None:
        raise typer.Exit(_exit_status(lambda: action(keys.parse_keys(model, name, words))))


def _start(words: list[str]) -> None:
    if words[:1] == ["help"]:
        words = [*words[1:], "--help"]
    # A misspelt `export` is joined too, so that it gets a suggestion.
    if words[1:] and words[0] == "data" and _resembles_export(words[1]):
        words[:2] = [f"data {words[1]}"]
    if words and words[0] in COMMANDS:
        # typer does not see the keys: it would read a value such as -high as the option -h.
        asks_for_help = any(word in _HELP_OPTIONS for word in words)
        _app(words[0], words[1:])([words[0], *["--help"] * asks_for_help], prog_name="bench")
    elif words and _is_key(words[0]) and any(word in COMMANDS for word in words):
        log.error("the command comes before its keys, as in `bench run --suite smoke`; see `bench help`")
        sys.exit(BAD_INPUT)
    else:
        _app(None, [])(words, prog_name="bench")


def _is_key(word: str) -> bool:
    return (word.startswith("--") or "=" in word) and word not in ("--help", "--version")


def _resembles_export(word: str) -> bool:
    return word.isalpha() and bool(difflib.get_close_matches(word, ["export"]))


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
    try:
        _start(sys.argv[1:])
    finally:
        flush_streams()
        note_redirected_output()
