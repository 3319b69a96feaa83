"""The keys of `bench submit` and `bench leaderboard`."""

from pathlib import Path

from pydantic import Field

from umtbench.common.config import Config
from umtbench.settings import NamesOrPaths, Out, UserPath, WrittenOut

_ENTRIES = Path("reports/leaderboard")


class SubmitSettings(Config):
    out: Out = Path("runs")
    system: str | None = Field(None, description="Its name or folder. Default: the only one but baselines.")
    label: str | None = Field(None, description="Its label, if the run had one.")
    suite: str | None = Field(None, description="The suite's name or file, if OUT has several.")
    tier: str | None = Field(None, description="The tier, if OUT has several.")
    to: UserPath = Field(_ENTRIES, description="The board's folder of submissions.")
    by: str | None = Field(None, max_length=200, description="Who ran it, as the board is to show it.")
    keeper: bool = Field(False, description="For the board's keeper: vouch for the run, and store no text.")
    replace: bool = Field(False, description="Replace this system's earlier submission.")


class BoardSettings(Config):
    entries: UserPath = Field(_ENTRIES, description="The folder of submissions.")
    to: UserPath = Field(Path("site"), description="The folder for index.html.")
    suite: NamesOrPaths = Field(
        ("stress-test",), min_length=1, description="The suites that the board takes: names or files."
    )
    out: WrittenOut = Field(
        Path("runs"), description="A results folder, to keep prepared text and scores in."
    )
