"""The folder in which one local command runs: its own copy of the system's snapshot.

The copy lies at the system's own path under a temporary folder, and each folder above it holds links to the
entries of the real one. So `../common` leads where it does from the system's folder.
"""

import os
import re
import shlex
import shutil
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path

from umtbench.calls import Call
from umtbench.file_hashes import signature
from umtbench.system.loader import MANIFEST
from umtbench.system.snapshot import Snapshot
from umtbench.system.sourcetree import Tree, is_by_product

_TRACER = Path(__file__).with_name("tracing") / "sitecustomize.py"
_PYTHON = re.compile(r"python(3[.\d]*)?")


class WorkingCopy:
    def __init__(self, snapshot: Snapshot, top: Path) -> None:
        """`top` is an empty folder, and its path holds no link."""
        self._snapshot, self._top = snapshot, top
        self._made: dict[Path, str] = {}
        files = snapshot.files
        outside = (files.depends | files.packages | files.assets | files.named).values()
        # One link stands for any other tree.
        self._trees = [files.own, *(tree for tree in outside if self._has_copies(tree) or tree.withholds)]
        self.folder = self._mirror(snapshot.system.folder)

    def make(self) -> None:
        system, files = self._snapshot.system, self._snapshot.files
        trees = [*self._trees, *(t for t in files.assets.values() if t.root.is_relative_to(system.folder))]
        for tree in trees:
            for folder in tree.folders:
                self._mirror(folder).mkdir(parents=True, exist_ok=True)
        for path in {path for tree in trees for path in (*tree.files.values(), *tree.environments)}:
            self._place(path)
        self._place(system.folder / MANIFEST)
        # Many scripts log their commit or their version.
        for pattern in (".git", "*.egg-info", "src/*.egg-info"):
            for path in system.folder.glob(pattern):
                self._place(path)
        for tree in filter(self._has_copies, files.packages.values()):
            for folder in tree.folders:
                self._share_bytecode(folder)
        for folder in {above for tree in trees for above in tree.root.parents}:
            if not any(folder.is_relative_to(tree.root) for tree in trees):
                with suppress(PermissionError):  # As a folder of home folders may be.
                    for path in folder.iterdir():
                        self._place(path)
        for name in ("tmp", "bin"):
            (self._top / name).mkdir()

    def written(self) -> list[str]:
        """The files that the command made or changed here, by-products aside."""
        found = []
        for folder, folders, files in os.walk(self._top / "root"):
            folders[:] = [name for name in folders if not is_by_product(name)]
            for path in (Path(folder, name) for name in files if not is_by_product(name)):
                if not path.is_symlink() and signature(path) != self._made.get(path):
                    found.append(os.path.relpath(path, self.folder))
        return sorted(found)

    def environment(self, call: Call, variables: Mapping[str, str]) -> dict[str, str]:
        """`variables`, with a temporary folder and with what makes each Python load the tracer."""
        snapshot = self._snapshot
        copies = {tree.root: self._mirror(tree.root) for tree in self._trees}
        own = [self._top, snapshot.root, call.temporary, *call.folders.values()]
        for name in ("python", "python3"):
            self._wrap_interpreter(name, call.trace)
        return {
            "TMPDIR": str(self._top / "tmp"),
            **variables,
            "PATH": os.pathsep.join([str(self._top / "bin"), variables.get("PATH", os.defpath)]),
            "PYTHONPATH": os.pathsep.join(filter(None, [str(_TRACER.parent), variables.get("PYTHONPATH")])),
            "BASH_ENV": str(_TRACER.with_name("keep_tracer.bash")),
            "UMTBENCH_TRACER": str(_TRACER.parent),
            "UMTBENCH_TRACE": str(call.trace or ""),
            "UMTBENCH_MIRROR": str(self._top / "root"),
            "UMTBENCH_OWN": "\n".join(str(folder.resolve()) for folder in own),
            "UMTBENCH_ORIGINALS": "\n".join(str(path.resolve()) for path in copies),
            "UMTBENCH_COPIES": "\n".join(str(path.resolve()) for path in copies.values()),
        }

    def _wrap_interpreter(self, name: str, trace: Path | None) -> None:
        """A script often sets PYTHONPATH anew before it calls `python`, which would drop the tracer."""
        if not (found := self._snapshot.system.which(name)):
            return
        own = shlex.quote(f"{self._top}/bin:")
        lines = [
            "#!/bin/sh",
            f"printf 'program\\t\\t{name}\\000' >>{shlex.quote(str(trace or os.devnull))}",
            f'export PYTHONPATH={shlex.quote(str(_TRACER.parent))}"${{PYTHONPATH:+:$PYTHONPATH}}"',
            # A version manager's `python` looks for the next on PATH, and must not find this one again.
            f"case $PATH in *{own}*) PATH=${{PATH%%{own}*}}${{PATH#*{own}}} ;; esac",
            f'exec {shlex.quote(found)} "$@"',
        ]
        (self._top / "bin" / name).write_bytes(os.fsencode("\n".join([*lines, ""])))
        (self._top / "bin" / name).chmod(0o755)

    def _share_bytecode(self, folder: Path) -> None:
        """A package's modules are then compiled once in a run, and not for each command."""
        shared = self._snapshot.copy_of(folder / "__pycache__")
        shared.mkdir(parents=True, exist_ok=True)
        with suppress(FileExistsError):
            self._mirror(folder / "__pycache__").symlink_to(shared)

    def _has_copies(self, tree: Tree) -> bool:
        return not self._snapshot.copied.isdisjoint(tree.files.values())

    def _mirror(self, path: Path) -> Path:
        return self._top / "root" / path.relative_to(path.anchor)

    def _place(self, path: Path) -> None:
        mirrored = self._mirror(path)
        if os.path.lexists(mirrored):
            return
        mirrored.parent.mkdir(parents=True, exist_ok=True)
        if path in self._snapshot.copied:
            shutil.copy2(self._snapshot.copy_of(path), mirrored)
            self._made[mirrored] = signature(mirrored)
        else:
            mirrored.symlink_to(path)


def with_tracer(words: Sequence[str], python: str) -> list[str]:
    """The same command, made to load the tracer where its own words would keep Python from it."""
    words = list(words)
    start = 0
    if words[0] == "env":
        start = next((place for place, word in enumerate(words) if place and "=" not in word), 0)
        words[:start] = [
            re.sub("^PYTHONPATH=", lambda match: f"{match[0]}{_TRACER.parent}{os.pathsep}", word)
            for word in words[:start]
        ]
    if words[start] != python and not _PYTHON.fullmatch(Path(words[start]).name):
        return words
    place, flags = start + 1, ""
    while place < len(words) and re.fullmatch(r"-[bBEIOPqsSuv]+|-[WX].*", words[place]):
        if words[place][1] not in "WX":
            flags += words[place]
        place += 2 if words[place] in ("-W", "-X") else 1
    runs_code = place < len(words) and (words[place] in ("-c", "-m") or words[place].endswith(".py"))
    if runs_code and set(flags) & set("SEI"):
        words.insert(place, str(_TRACER))
    return words
