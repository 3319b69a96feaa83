"""`bench init` and `bench check`."""

import json
from typing import Literal

from pydantic import Field

from umtbench.authoring.settings import CheckSettings
from umtbench.cli.output import show
from umtbench.common.config import Config
from umtbench.settings import UserPath


class InitKeys(Config):
    to: UserPath = Field(description="A new or existing folder. No file in it is overwritten.")
    language: Literal["python", "shell"] = Field("python", description="What the system is written in.")


def init(keys: InitKeys) -> int:
    from umtbench.authoring.scaffold import init_system

    show("\n".join(map(str, init_system(keys.to, keys.language))))
    return 0


class CheckKeys(CheckSettings):
    format: Literal["table", "json"] = Field("table", description="How to print the results.")


def check(keys: CheckKeys) -> int:
    from umtbench.authoring.check_results import render
    from umtbench.authoring.conformance import check_system

    results = check_system(keys)
    if keys.format == "json":
        show(json.dumps([result.model_dump() for result in results], indent=1))
    else:
        show(render(results))
    return int(any(result.status == "fail" for result in results))
