"""Reading and scoring files of any format, as `bench score` and `bench compare` do."""

import logging
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from umtbench.common.config import Config, parse
from umtbench.common.errors import InputError
from umtbench.language.codes import split_pair
from umtbench.scoring.diagnostics import output_warnings
from umtbench.scoring.metrics import Metric
from umtbench.scoring.normalizing import normalization_warnings
from umtbench.scoring.scores import Scores, lines_with_reference, score
from umtbench.sources.alignment import read_aligned
from umtbench.sources.arguments import FileArgument, FileArguments
from umtbench.sources.formats.request import Role, Side
from umtbench.sources.language_files import LanguageFiles
from umtbench.sources.line_counts import filled_length
from umtbench.sources.textfile import TextFile

log = logging.getLogger(__name__)

MAX_SCORED_BYTES = 128 * 2**20
"""The limit for one file, because it is held in memory with all its n-grams."""

File = Path | str | Mapping[str, object] | TextFile


class _FileKeys(Config):
    hyps: FileArguments
    refs: FileArguments
    src: FileArgument | None


@dataclass(frozen=True)
class AlignedFiles:
    """The lines that are scored."""

    outputs: list[list[str]]
    references: list[list[str]]
    source: list[str] | None
    documents: list[str] | None
    """The id of each line's document, if the test has documents."""
    numbers: list[int]
    """Each line's number in the files, from 1."""
    language: str | None
    warnings: list[str]
    faults: list[list[str]]
    """For each output, those of the warnings that are about its form."""


def score_files(
    hyps: Sequence[File],
    refs: Sequence[File],
    *,
    tokenize: str | None = None,
    lowercase: bool = False,
    normalize: bool = True,
    language: str | None = None,
    metrics: Sequence[Metric | str] = (),
    src: File | None = None,
) -> list[Scores]:
    """Score each file of `hyps` against all of `refs`, and log any sign that a score will mislead.

    A file is a path, or the keys that a suite takes, as in {"file": "pairs.tsv", "column": 2}.
    """
    files = parse(_FileKeys, {"hyps": hyps, "refs": refs, "src": src}, "score_files")
    text = read_files(files.hyps, files.refs, files.src, language=language, normalize=normalize)
    scores = [
        score(
            lines,
            text.references,
            tokenize=tokenize,
            lowercase=lowercase,
            normalize=normalize,
            language=text.language,
            metrics=metrics,
            source=text.source,
        )
        for lines in text.outputs
    ]
    for warning in text.warnings:
        log.warning("%s", warning)
    return scores


def read_files(
    hyps: Sequence[TextFile],
    refs: Sequence[TextFile],
    src: TextFile | None,
    documents: TextFile | None = None,
    *,
    language: str | None,
    normalize: bool,
) -> AlignedFiles:
    if not refs:
        raise InputError("no reference to score against; give at least one")
    language = _target_language(language, [*refs, *hyps])
    # Two sides may read one address, and a download holds its lock until it ends.
    for file in filter(None, (*refs, *hyps, src, documents)):
        file.path()

    def side(file: TextFile, role: Role, code: str | None) -> LanguageFiles:
        languages = tuple(filter(None, (src.language if src else None, language)))
        return LanguageFiles((file,), Side(code, role, languages, MAX_SCORED_BYTES))

    sides = [side(file, "reference", language) for file in refs]
    sides += [side(file, "output", language) for file in hyps]
    others = [side(src, "source", src.language)] if src else []
    others += [side(documents, "documents", None)] if documents else []
    text = read_aligned(sides + others)
    rows = list(text.rows)
    del rows[filled_length("".join(row[: len(row) - bool(documents)]) for row in rows) :]
    columns = list(map(list, zip(*rows, strict=True)))
    ids = columns.pop() if documents else [key.document or "" for key in text.ids or ()][: len(rows)]
    source = columns.pop() if src else None
    count = len(columns) - len(hyps)
    references, outputs = columns[:count], columns[count:]
    kept = list(range(len(rows)))
    # sacreBLEU too leaves out the segments of WMT's XML that have no reference.
    if normalize or text.ids:
        kept = lines_with_reference(references)
    outputs, references = ([[lines[n] for n in kept] for lines in texts] for texts in (outputs, references))
    source = source and [source[n] for n in kept]
    ids = [ids[n].strip() for n in kept] if ids else []
    has_documents = all(ids) and len(set(ids)) > 1
    if documents and not has_documents:
        raise InputError(f"{documents} needs the id of each line's document, and two different ids")
    warnings = normalization_warnings(
        "the references", list(map(" ".join, zip(*references, strict=True))), normalize
    )
    faults = [output_warnings(source or references[0], lines, references) for lines in outputs]
    for file, lines, found in zip(hyps, outputs, faults, strict=True):
        warnings += normalization_warnings(file.title, lines, normalize)
        warnings += [f"{file.title}: {warning}" for warning in found]
    numbers = [n + 1 for n in kept]
    return AlignedFiles(
        outputs, references, source, ids if has_documents else None, numbers, language, warnings, faults
    )


def _target_language(language: str | None, files: Sequence[TextFile]) -> str | None:
    language = language or next((file.language for file in files if file.language), None)
    if language and (pair := split_pair(language)):
        raise InputError(
            f"{language} looks like a language pair; give only the target language, as language={pair[1]}, "
            f"or write a region in capitals, as {pair[0]}-{pair[1].upper()}"
        )
    return language
