"""What a prompted system learns from a cell's text, and the model folder that holds it."""

from dataclasses import asdict, dataclass, field
from pathlib import Path

from pydantic import TypeAdapter

from umtkit import files

MATERIAL_FILE = "teaching.json"
_SEED_FILE = "seed.json"


@dataclass(frozen=True)
class Material:
    """The default is that of an untaught system."""

    pairs: list[tuple[str, str]] = field(default_factory=list)  # lines of the two training files
    words: dict[str, str] = field(default_factory=dict)  # lowercased source words, from the rarest
    searched: int = 0  # the lines in which pairs were looked for, on the smaller side
    segments: bool = False  # whether the source is written without spaces

    def save(self, folder: Path) -> None:
        files.write_json(folder / MATERIAL_FILE, asdict(self))

    @staticmethod
    def load(folder: Path) -> "Material":
        return TypeAdapter(Material).validate_python(files.read_json(folder / MATERIAL_FILE))


def save_seed(model: Path, seed: int) -> None:
    files.write_json(model / _SEED_FILE, seed)


def stored_seed(model: Path) -> int | None:
    """The job's seed, if the system samples. Otherwise the model is the same for every seed."""
    path = model / _SEED_FILE
    return int(files.read_json(path)) if path.exists() else None
