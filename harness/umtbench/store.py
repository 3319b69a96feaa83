"""Text files named by their content, so that cells and jobs share them."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from pydantic import BaseModel

from umtbench import digest
from umtbench.errors import InputError
from umtbench.text import write_lines


class Text(BaseModel, frozen=True):
    """A stored file. Tokens are counted between spaces, before any system's own tokeniser."""

    id: str
    lines: int
    tokens: int


@dataclass(frozen=True)
class TextStore:
    root: Path

    def path(self, text: Text) -> Path:
        return self.root / f"{text.id}.txt"

    def add(self, lines: Sequence[str]) -> Text:
        text = Text(id=digest.of_lines(lines), lines=len(lines), tokens=sum(len(x.split()) for x in lines))
        if not self.intact(text):
            write_lines(self.path(text), lines)
        return text

    def intact(self, text: Text) -> bool:
        return self.path(text).is_file() and digest.of_file(self.path(text)) == text.id

    def read(self, text: Text) -> list[str]:
        """Exactly the lines that were added."""
        if not self.intact(text):
            raise InputError(f"{self.path(text)} is missing or was edited; repeat `bench run` to restore it")
        return self.path(text).read_bytes().decode().split("\n")[:-1]
