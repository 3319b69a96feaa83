"""The keys of `bench submit` and `bench leaderboard`."""

from pathlib import Path

from pydantic import Field

from umtbench.common.config import Config
from umtbench.settings import NamesOrPaths, Out, UserPath, WrittenOut

_ENTRIES = Path("reports/leaderboard")


class SubmitSettings(Config):
    out: Out = Path("runs")
    system: str | None = Field(None, description="Name or folder. Default: the only non-baseline system.")
    label: str | None = Field(None, description="The system's label, if the run had one.")
    suite: str | None = Field(None, description="The suite's name or file, if OUT has several.")
    tier: str | None = Field(None, description="The tier, if OUT has several.")
    to: UserPath = Field(_ENTRIES, description="The board's folder of submissions.")
    by: str | None = Field(None, max_length=200, description="Who ran the system. The board shows this.")
    keeper: bool = Field(False, description="Pack a keeper's entry, which has statistics and no text.")
    replace: bool = Field(False, description="Replace this system's earlier submission.")


class BoardSettings(Config):
    entries: UserPath = Field(_ENTRIES, description="The folder of submissions.")
    to: UserPath = Field(Path("site"), description="The folder for index.html.")
    suite: NamesOrPaths = Field(
        ("stress-test",), min_length=1, description="The suites that the board accepts: names or files."
    )
    out: WrittenOut = Field(Path("runs"), description="The results folder for prepared text and scores.")
