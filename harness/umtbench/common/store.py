"""Text files named by their content, so that cells and jobs share them."""

import hashlib
import shutil
import tempfile
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

from pydantic import BaseModel

from umtbench.common import digest
from umtbench.common.atomic import replacing
from umtbench.common.errors import InputError

_BATCH_LINES = 10_000
_BATCH_CHARACTERS = 2**16
_IN_MEMORY = 2**24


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

    def add(self, lines: Iterable[str]) -> Text:
        state, rest = hashlib.sha256(), iter(lines)
        count = tokens = 0
        self.root.mkdir(parents=True, exist_ok=True)
        # The name is known only after the last line. A killed process leaves no temporary file of this kind.
        with tempfile.SpooledTemporaryFile(_IN_MEMORY, dir=str(self.root)) as draft:
            while batch := list(islice(rest, _BATCH_LINES)):
                count += len(batch)
                tokens += sum(map(len, map(str.split, batch)))
                raw = "\n".join([*batch, ""]).encode()
                state.update(raw)
                draft.write(raw)
            text = Text(id=state.hexdigest()[: digest.LENGTH], lines=count, tokens=tokens)
            if not self.intact(text):
                draft.seek(0)
                with replacing(self.path(text)) as stream:
                    shutil.copyfileobj(draft, stream)
        return text

    def intact(self, text: Text) -> bool:
        return self.path(text).is_file() and digest.of_file(self.path(text)) == text.id

    def lines(self, text: Text) -> Iterator[str]:
        """Yield exactly the lines that were added."""
        if not self.intact(text):
            raise InputError(f"{self.path(text)} is missing or was edited; repeat `bench run` to restore it")
        with self.path(text).open(encoding="utf-8", newline="\n") as stream:
            while batch := stream.read(_BATCH_CHARACTERS):
                yield from (batch + stream.readline()).split("\n")[:-1]

    def read(self, text: Text) -> list[str]:
        return list(self.lines(text))
