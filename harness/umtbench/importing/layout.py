"""Tells from a file's path which cell, seed and test it is an output of."""

import logging
import os
import re
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from urllib.parse import unquote

from umtbench.common import written
from umtbench.common.errors import InputError
from umtbench.common.names import escaped, listed
from umtbench.suite.model import Cell
from umtbench.system.sourcetree import holds_results

log = logging.getLogger(__name__)

_SEED = re.compile(r"(?<![a-z])seed[-_.= ]?(\d+)", re.IGNORECASE)
_NOT_OUTPUTS = re.compile(
    r"(?:readme|license|licence)(?:\..*)?|thumbs\.db|desktop\.ini|.*\.(?:log|md|ya?ml|py|sh)", re.IGNORECASE
)

OutputFiles = dict[tuple[str, int], dict[str, Path]]
"""By a cell's id and a seed, and then by the name of a test."""


def find_outputs(
    root: Path,
    selected: Sequence[Cell],
    every_cell: Sequence[Cell],
    tests_of: Callable[[Cell], Sequence[str]],
) -> OutputFiles:
    """A file whose place is unclear is refused. One that fits no cell or test is left out with a warning."""
    if not root.exists():
        raise InputError(f"outputs={root} does not exist")
    groups: dict[tuple[str, int], list[tuple[Path, str]]] = defaultdict(list)
    cells, unplaced = {cell.id: cell for cell in selected}, []
    for path in _files_in(root) if root.is_dir() else [root]:
        name = unquote(str(path.relative_to(root)) if root.is_dir() else path.name)
        fitting, rest = _cells_of(name, every_cell)
        chosen = [cell for cell in fitting if cell.id in cells]
        # In a suite of tests alone, the name of the test tells a pair's cells apart.
        if len(chosen) > 1 and not chosen[0].corpus:
            chosen = [cell for cell in chosen if _tests_in(rest, tests_of(cell)[:1])]
        if len(chosen) == 1:
            groups[chosen[0].id, _seed_of(path, rest)].append((path, rest))
        elif not fitting or any(cell.id in cells for cell in fitting):
            unplaced.append(path)
    found = {key: _by_test(files, tests_of(cells[key[0]]), unplaced) for key, files in sorted(groups.items())}
    if not found:
        example = Path(selected[0].id, "seed-1", f"{tests_of(selected[0])[0]}.txt")
        raise InputError(
            f"{root} has no output of the selected cells; put each in a file such as {example}, "
            "or choose the one cell that it is for with cells="
        )
    if unplaced:
        log.warning(
            "not imported, since no one cell and test fits: %s", listed([escaped(str(p)) for p in unplaced])
        )
    return found


def _files_in(root: Path) -> Iterator[Path]:
    """Skip hidden files, notes, scripts, and what `bench` wrote, such as the text of `bench data export`."""
    for parent, folders, names in os.walk(root, followlinks=True):
        folder = Path(parent)
        own = written.outputs_in(folder, [*folders, *names])
        folders[:] = sorted(
            name
            for name in folders
            if not (name.startswith((".", "__")) or name in own or holds_results(folder / name))
        )
        yield from (
            folder / n
            for n in sorted(names)
            if not (n.startswith(".") or n in own or _NOT_OUTPUTS.fullmatch(n))
        )


def _cells_of(name: str, cells: Sequence[Cell]) -> tuple[list[Cell], str]:
    """Return the cells whose id agrees with the path's folders as far as they go, and the rest of it."""
    *folders, file = name.split("/")
    seeds = [part for part in folders if _SEED.fullmatch(part)]
    folders = [part for part in folders if part not in seeds]
    # A file may itself be named for the cell's corpus, as fr-en/disjoint/manuals.txt is.
    if whole := [cell for cell in cells if "/".join([*folders, file]).startswith(f"{cell.id}.")]:
        longest = max(whole, key=lambda cell: len(cell.id))
        return [longest], "/".join([*seeds, file[len(longest.id.rpartition("/")[2]) :]])
    fitting = [cell for cell in cells if cell.id.split("/")[: len(folders)] == folders]
    # Or it may name the pair, as test.fr-en.txt does.
    of_pair = [cell for cell in fitting if _tests_in(file, ["-".join(cell.pair)])]
    return of_pair or fitting, "/".join([*seeds, file])


def _seed_of(path: Path, name: str) -> int:
    seeds = set(map(int, _SEED.findall(name))) or {1}
    if len(seeds) > 1 or min(seeds) >= 2**63:
        raise InputError(f"{path} must name one seed, as in seed-2")
    return min(seeds)


def _tests_in(name: str, tests: Sequence[str]) -> list[str]:
    """The tests that a file's name holds between dots. `news` does not count inside `news.2019`."""
    file = re.sub(rf"[-_.]?{_SEED.pattern}", "", name.rpartition("/")[2], flags=re.IGNORECASE)
    parts = f".{file}."
    found = [test for test in tests if f".{test}." in parts]
    return [
        test for test in found if not any(f".{test}." in f".{other}." for other in found if other != test)
    ]


def _by_test(
    files: Sequence[tuple[Path, str]], tests: Sequence[str], unplaced: list[Path]
) -> dict[str, Path]:
    """If no file names the headline test, the one file that names no test is its output."""
    by_test: dict[str, Path] = {}
    unnamed = []
    for path, name in files:
        named = _tests_in(name, tests)
        if len(named) > 1:
            raise InputError(f"{path} names the tests {' and '.join(named)}; give each its own file")
        if not named:
            unnamed.append(path)
        elif by_test.setdefault(named[0], path) != path:
            raise InputError(
                f"{by_test[named[0]]} and {path} are both for the test {named[0]} with one seed; keep one"
            )
    if tests[0] not in by_test:
        if len(unnamed) != 1:
            shown = listed([str(path) for path, _ in files])
            raise InputError(
                f"it is not clear which of {shown} is the output on the test {tests[0]}; name that one "
                f"{tests[0]}.txt, and put further seeds in folders seed-2, seed-3 and so on"
            )
        by_test[tests[0]] = unnamed.pop()
    unplaced += unnamed
    return {test: by_test[test] for test in tests if test in by_test}
