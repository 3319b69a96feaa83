"""JSON files that the harness writes and later reads back."""

import json
from pathlib import Path
from typing import Self

from pydantic import BaseModel

from umtbench.common.atomic import write_text
from umtbench.common.errors import InputError

FORMAT = 1


class Damaged(InputError):
    """A stored file is not what the harness wrote."""


class Record(BaseModel):
    """A stored file. It is written atomically and holds the version of its format."""

    format: int = FORMAT

    def save(self, path: Path) -> None:
        write_text(path, self.model_dump_json(indent=1) + "\n")

    @classmethod
    def find(cls, path: Path) -> Self | None:
        """Read the file, or return None if it has not been written."""
        try:
            data = json.loads(path.read_bytes())
            if data["format"] > FORMAT:
                raise InputError(
                    f"{path} has format {data['format']}, written by a newer umtbench; this version reads "
                    f"format {FORMAT}. Upgrade umtbench, or use another out= folder"
                )
            return cls.model_validate(data)
        except FileNotFoundError:
            return None
        except OSError as error:
            raise InputError(f"cannot read {path}: {error.strerror}") from error
        except (ValueError, KeyError, TypeError) as error:
            raise Damaged(f"{path} is damaged; delete it and repeat `bench run` to make it again") from error

    @classmethod
    def load(cls, path: Path) -> Self:
        record = cls.find(path)
        if record is None:
            raise InputError(f"{path} is missing; repeat `bench run` to make it again")
        return record
