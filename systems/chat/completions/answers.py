"""What the server answered, and the cache that keeps each answer."""

import hashlib
import json
from pathlib import Path
from typing import Literal

from pydantic import BaseModel, ValidationError

from completions.settings import Body
from umtkit import files
from umtkit.errors import ToolkitError


class Answer(BaseModel, frozen=True):
    text: str = ""
    ending: Literal["complete", "cut off", "refused", "too long"] = "complete"
    complaint: str = ""
    """The server's message about a prompt that is too long."""
    model: str = ""
    input_tokens: int | None = None
    output_tokens: int | None = None


class AnswerCache:
    """One file for each answer, written atomically. So a kill or another job cannot damage any."""

    def __init__(self, folder: Path, url: str, seed: int | None) -> None:
        # The seed is named here too, because `extra` can keep it out of the request.
        self._folder, self._context = folder / "answers", [url, seed]

    def find(self, body: Body) -> Answer | None:
        try:
            return Answer.model_validate_json(self._path(body).read_bytes())
        except (FileNotFoundError, ValidationError):
            return None

    def save(self, body: Body, answer: Answer) -> None:
        try:
            files.write_json(self._path(body), answer.model_dump())
        except OSError as error:
            raise ToolkitError(f"cannot save an answer in {self._folder}: {error.strerror}") from None

    def _path(self, body: Body) -> Path:
        request = json.dumps([*self._context, body], sort_keys=True)
        return self._folder / f"{hashlib.sha256(request.encode()).hexdigest()}.json"
