"""The keys of `bench compare`."""

from pathlib import Path
from typing import Self

from pydantic import Field, model_validator

from umtbench.runner.metrics.settings import HYP, REF, FileScoring
from umtbench.settings import Commas, NameOrPath, Out, Split, UserPath
from umtbench.sources.arguments import FileArgument, FileArguments

_OF_RESULTS = {"a", "b", "out", "suite", "tier", "split", "cells"}
_OF_FILES = {
    "hyp",
    "ref",
    "src",
    "names",
    "train",
    "documents",
    "language",
    "tokenize",
    "lowercase",
    "normalize",
}


class CompareSettings(FileScoring):
    """Either two systems of a results folder, or files."""

    a: NameOrPath | None = Field(None, description="A system in the results: its name, label or NAME:LABEL.")
    b: NameOrPath | None = Field(None, description="The system to compare it with.")
    out: Out = Path("runs")
    suite: NameOrPath | None = Field(None, description="The suite, if both systems ran on several.")
    tier: str | None = Field(None, description="The tier, if both ran on several.")
    split: Split | None = Field(None, description="test or dev. Default: test, if both ran on it.")
    cells: Commas[str] = Field((), description="Only cells that match one of these globs, as in 'fr-en/*'.")
    hyp: FileArguments = Field((), description=f"Instead of a= and b=. {HYP}")
    ref: FileArguments = Field((), description=REF)
    names: Commas[str] = Field(
        (), description="A name for each file of hyp=. Default: where the paths differ."
    )
    train: FileArgument | None = Field(
        None, description="Training text in the target language, for frequencies."
    )
    documents: FileArgument | None = Field(
        None, description="The id of each line's document, for the intervals."
    )
    metric: NameOrPath | None = Field(
        None, description="The headline metric. Default: the results', or bleu."
    )
    to: UserPath | None = Field(
        None, description="The folder for index.html. Default: OUT/compare; for files, compare."
    )

    @model_validator(mode="after")
    def _compares_one_kind(self) -> Self:
        of_results, of_files = (sorted(self.model_fields_set & keys) for keys in (_OF_RESULTS, _OF_FILES))
        if of_results and of_files:
            raise ValueError(
                f"{of_results[0]}= is for a results folder and {of_files[0]}= for files; give one kind"
            )
        if of_files and not (self.ref and len(self.hyp) > 1):
            raise ValueError(
                "to compare files, give ref= and at least two files in hyp=, with commas between"
            )
        if not of_files and not (self.a and self.b):
            raise ValueError("give two systems as a= and b=, or files as ref= and hyp=")
        if self.names and not len(set(self.names)) == len(self.names) == len(self.hyp):
            raise ValueError(f"names= needs a different name for each of the {len(self.hyp)} files of hyp=")
        return self

    @property
    def folder(self) -> Path:
        return self.to or (Path("compare") if self.hyp else self.out / "compare")
