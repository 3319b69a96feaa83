"""`chat_preflight.py PARAMS STARTING`: find a wrong address, key or model before any training.

The server is contacted only if STARTING is `true`. So a finished run, or a login node, does not need it.
"""

import asyncio
import sys
from collections.abc import Mapping
from contextlib import aclosing
from pathlib import Path

from completions.failures import Busy, TimedOut, Unreachable, shown
from completions.settings import ChatSettings

from umtkit import files
from umtkit.errors import ToolkitError
from umtkit.prompting.prompts import PromptSettings

_SECONDS = 15
_TOKENS = 16


def check(params: Mapping[str, object], starting: bool) -> None:
    PromptSettings.read(params)
    settings = ChatSettings.read(params)
    if starting:
        asyncio.run(_check_server(settings))


async def _check_server(settings: ChatSettings) -> None:
    """The list of models is free. A name that it lacks may be an alias, so one short request tries it."""
    from completions.server import Server  # The client takes a second to import.

    settings = settings.model_copy(update={"request_timeout": _SECONDS, "max_tokens": _TOKENS})
    names: list[str] = []
    async with aclosing(Server(settings)) as server:
        try:
            names = await server.model_names()
        except Unreachable as failure:
            raise ToolkitError(f"{failure}; start the server, or correct system.url") from None
        except ToolkitError:
            pass  # Some servers have no list, and some keys may not read it.
        if settings.model in names:
            return
        try:
            await server.ask(settings.body([{"role": "user", "content": "Hello"}], seed=None))
        except (Busy, TimedOut):
            pass  # The server may be busy or loading the model, and a job can wait for that.
        except ToolkitError as failure:
            listed = f". Its models are {shown(', '.join(names), settings)}" if names else ""
            raise ToolkitError(f"{failure}{listed}") from None


if __name__ == "__main__":
    try:
        check(files.read_json(Path(sys.argv[1])), starting=sys.argv[2] == "true")
    except ToolkitError as error:
        sys.exit(str(error))
