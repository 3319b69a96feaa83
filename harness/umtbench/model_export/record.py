"""The record that an export leaves beside its files."""

from importlib.metadata import version

from pydantic import BaseModel, Field

from umtbench.common.records import Record


class ExportedFile(BaseModel, frozen=True):
    name: str
    bytes: int
    sha256: str


class ModelExport(Record):
    umtbench: str = Field(default_factory=lambda: version("umtbench"))
    job: str
    system: str
    cell: str
    seed: int
    stage: str
    notes: list[str]
    """What the system says about its files, such as what it lacks."""
    files: list[ExportedFile] = Field(default_factory=list)
    earlier_files: list[ExportedFile] = Field(default_factory=list)
    """The files of the export before. This is empty once they have all been replaced or deleted."""
