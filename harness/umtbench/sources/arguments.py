"""Files as a command's arguments name them: a path, an address, or the keys that a suite takes."""

import glob
import os
import re
from pathlib import Path
from typing import Annotated

from pydantic import BeforeValidator

from umtbench.common.config import load_yaml
from umtbench.common.errors import InputError
from umtbench.common.path_arguments import expand_home, split_paths
from umtbench.sources.textfile import TextFile

_MAPPING = re.compile(r"""(?:^|,)\s*(\{(?:"[^"]*"|'[^']*'|[^{}])*+\})\s*(?=,|$)""")


def _parse_file(value: object) -> object:
    if not isinstance(value, str | Path):
        return value
    # Unlike Path.exists, this gives False for text that is too long to be a path.
    if isinstance(value, Path) or not value.startswith("{") or os.path.exists(value):  # noqa: PTH110
        return value if re.match("https?://", str(value)) else {"file": expand_home(Path(value))}
    try:
        return load_yaml(value, "the mapping")
    except InputError as error:
        raise ValueError(
            f"write a path, or a mapping such as '{{file: pairs.tsv, column: 1}}' ({error})"
        ) from None


def _split_files(value: object) -> object:
    """Split at the commas that are outside mappings."""
    if not isinstance(value, str):
        return value if isinstance(value, list | tuple) else [value]
    files: list[object] = []
    for index, part in enumerate([value] if os.path.exists(value) else _MAPPING.split(value)):  # noqa: PTH110
        paths = [part] if index % 2 else split_paths(part)
        for path in paths if isinstance(paths, list) else []:
            files += [path] if index % 2 else _expand_glob(path)
    return files


def _expand_glob(path: str) -> list[str]:
    """A shell does not expand a glob that follows `hyp=`. An existing path is never read as a glob."""
    pattern = os.path.expanduser(path)  # noqa: PTH111
    return ([] if os.path.lexists(pattern) else sorted(glob.glob(pattern))) or [path]  # noqa: PTH207


FileArgument = Annotated[TextFile, BeforeValidator(_parse_file)]
FileArguments = Annotated[tuple[FileArgument, ...], BeforeValidator(_split_files)]
