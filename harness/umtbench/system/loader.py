"""Loads a system from its folder, and checks that its commands can run."""

import codecs
import os
import shutil
import sys
from dataclasses import dataclass
from pathlib import Path

from umtbench.common import locations
from umtbench.common.config import parse, read_yaml
from umtbench.common.errors import InputError
from umtbench.common.names import unknown
from umtbench.system.command import fill, named_paths, placeholders, script_of
from umtbench.system.manifest import REGISTRY_PREFIX, Manifest

MANIFEST = Manifest.FILE_NAME


@dataclass(frozen=True)
class System:
    folder: Path
    manifest: Manifest

    @property
    def manifest_file(self) -> Path:
        return self.folder / self.manifest.FILE_NAME

    @property
    def python(self) -> str:
        """The interpreter for `{python}`. Links are not resolved, so a virtual environment stays in use."""
        named = self.manifest.python
        if named is None:
            return sys.executable
        return str(self.folder / Path(named).expanduser()) if "/" in named else named

    @property
    def image_path(self) -> Path | None:
        """The SIF file or the folder that the manifest's `image` names."""
        return self.path(self.manifest.image or "") if self.manifest.image_is_path else None

    @property
    def registry_image(self) -> str | None:
        """The manifest's `image` as Docker names it, unless it is a path."""
        image = self.manifest.image
        return image.removeprefix(REGISTRY_PREFIX) if image and not self.image_path else None

    def path(self, name: str) -> Path:
        """Return the absolute form of a path in the manifest, which is relative to the system's folder."""
        return Path(os.path.normpath(self.folder / Path(name).expanduser()))

    def which(self, program: str) -> str | None:
        """Return where a local command finds this program on its PATH."""
        search_path = self.manifest.env.get("PATH", os.environ.get("PATH", os.defpath))
        folders = (str(self.folder / folder) for folder in search_path.split(os.pathsep))
        return shutil.which(program, path=os.pathsep.join(folders))

    def check_commands(self) -> None:
        """Refuse a command whose program or script is missing, before any time is spent on training."""
        for step, command in self.manifest.commands.items():
            where = f"{self.manifest_file}: {step}"
            if placeholders(command[:1]) - {"python"}:
                continue  # Training builds this program.
            [program] = fill(command[:1], {"python": self.python})
            located = str(self.folder / program) if "/" in program else program
            if not self.which(located):
                if (self.folder / program).is_file():
                    raise InputError(
                        f"{where}: cannot run '{program}'; make it executable, and start with ./"
                    )
                raise InputError(
                    f"{where}: the program '{program}' was not found; install it or fix the name"
                )
            if (script := script_of(command)) and not (self.folder / script).exists():
                raise InputError(f"{where}: the script '{script}' was not found in {self.folder}")

    def check_line_ends(self) -> None:
        """Refuse a script with Windows line ends: a shell or a `#!` line reads the \\r as part of a word."""
        for command in self.manifest.commands.values():
            if (script := script_of(command)) and script.endswith((".sh", ".bash")):
                _check_first_line(self.folder / script, for_shell=True)
            for program in named_paths(command[:1]):
                _check_first_line(self.folder / program, for_shell=False)


def _check_first_line(path: Path, *, for_shell: bool) -> None:
    if not path.is_file():
        return
    with path.open("rb") as stream:
        first = stream.readline(1000)
    if first.startswith(codecs.BOM_UTF8):
        fault = "a byte-order mark"
    elif first.endswith(b"\r\n") and (for_shell or first.startswith(b"#!")):
        fault = "CRLF line ends"
    else:
        return
    raise InputError(
        f"{path} has {fault}, which a shell cannot run; save it as plain UTF-8 with LF line ends"
    )


def bundled_systems() -> dict[str, Path]:
    return {path.parent.name: path.parent for path in sorted(locations.SYSTEMS.glob(f"*/{MANIFEST}"))}


def load_system(name_or_folder: str, start: Path = Path()) -> System:
    """Read a bundled system by its name, or any system by its folder, relative to `start`."""
    bundled = bundled_systems()
    folder = (start / Path(name_or_folder).expanduser()).resolve()
    if name_or_folder in bundled:
        if (folder / MANIFEST).is_file() and folder != bundled[name_or_folder].resolve():
            raise InputError(
                f"'{name_or_folder}' is both a bundled system and a folder here; "
                f"write ./{name_or_folder} for the folder, or {bundled[name_or_folder]} for the other"
            )
        folder = bundled[name_or_folder].resolve()
    elif folder.name == MANIFEST:
        folder = folder.parent
    if not (folder / MANIFEST).is_file():
        if folder.is_dir():
            raise InputError(f"there is no {folder / MANIFEST}; `bench init` writes a system to start from")
        raise InputError(f"{unknown('system', name_or_folder, bundled)} (there is no folder {folder})")
    return System(folder, parse(Manifest, read_yaml(folder / MANIFEST), folder / MANIFEST))
