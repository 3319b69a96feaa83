"""Downloads through this machine's apt. It uses the machine's sources and proxies, but needs no root."""

import logging
import os
import platform
import shutil
import subprocess
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from tempfile import TemporaryDirectory

from umtbench.common import atomic
from umtbench.common.errors import InputError
from umtbench.sources.debian.recipe import DebianFile, Index, Package
from umtbench.sources.download import has_hash

# These override the machine's settings. Its hooks would change the machine, and the extra indexes are
# large. With an empty status file, the installed packages do not affect which version is chosen.
_SETTINGS = """\
#clear APT::Update::Pre-Invoke;
#clear APT::Update::Post-Invoke;
#clear APT::Update::Post-Invoke-Success;
#clear APT::Update::Post-Invoke-Stats;
#clear Acquire::IndexTargets::deb::DEP-11;
#clear Acquire::IndexTargets::deb::Contents-deb;
#clear Acquire::Languages;
APT::Get::List-Cleanup "false";
Dir::State::status "/dev/null";
Dir::Cache::pkgcache "pkgcache.bin";
Dir::Cache::srcpkgcache "";
"""

_log = logging.getLogger(__name__)


def runs_release(release: str) -> bool:
    """True if this machine runs that release of Debian, and so has its packages."""
    try:
        system = platform.freedesktop_os_release()
    except OSError:
        return False
    is_release = system.get("ID") == "debian" and system.get("VERSION_CODENAME") == release
    return is_release and shutil.which("apt-get") is not None


@dataclass
class Apt:
    """It remembers its updates and a failed download, so that a run repeats neither."""

    release: str
    state: Path
    downloads: Path
    outage: InputError | None = None
    """The reason why apt is not used again."""
    _updated: set[str] = field(default_factory=set)
    """The locales whose lists have been updated. "none" stands for the lists of packages."""
    _update_failure: str = ""

    def __str__(self) -> str:
        return "this machine's apt"

    def fetch(self, wanted: Sequence[DebianFile]) -> dict[DebianFile, Path]:
        packages = [file for file in wanted if isinstance(file, Package)]
        indexes = [file for file in wanted if isinstance(file, Index)]
        for folder in (self.state / "lists" / "partial", self.state / "archives" / "partial", self.downloads):
            folder.mkdir(parents=True, exist_ok=True)
        atomic.write_text(self.state / "apt.conf", _SETTINGS)
        locales = [index.path.rpartition("Translation-")[2] for index in indexes] or ["none"]
        languages = f"-oAcquire::Languages={','.join(locales)}"
        if not self._updated.issuperset(locales):
            self._update(languages)
            self._updated.update([*locales, "none"])
        try:
            return self._packages(packages) | {index: self._index(index, languages) for index in indexes}
        except InputError as error:
            raise InputError(f"{error}{self._update_failure}") from error

    def _update(self, languages: str) -> None:
        _log.info("Updating a private copy of apt's lists")
        try:
            self._apt("update", languages)
        except InputError as error:
            # One broken source fails the command, but the lists of the others have arrived.
            self._update_failure = f" (before that, {error})"

    def _packages(self, packages: Sequence[Package]) -> dict[DebianFile, Path]:
        if not packages:
            return {}
        # The folder must be empty, because apt does not list a file that is already there.
        with TemporaryDirectory(dir=self.state) as scratch:
            names = [package.name for package in packages]
            paths, missing = {}, []
            for line in self._apt("download", "--print-uris", *names, folder=scratch).splitlines():
                _, filename, _, checksum = line.rsplit(" ", 3)
                name = filename.partition("_")[0]
                paths[name] = self.downloads / filename
                if not has_hash(paths[name], checksum.removeprefix("SHA256:")):
                    missing.append(name)
            if unknown := [name for name in names if name not in paths]:
                raise InputError(f"apt has no package {', '.join(unknown)}")
            if missing:
                _log.info("Downloading %s", ", ".join(missing))
                try:
                    self._apt("download", *missing, folder=scratch)
                except InputError as error:
                    self.outage = error
                    raise
            for name in missing:
                shutil.move(Path(scratch, paths[name].name), paths[name])
        return {package: paths[package.name] for package in packages}

    def _index(self, index: Index, languages: str) -> Path:
        filters = ("Origin: Debian", f"Codename: {self.release}", f"MetaKey: {index.path}")
        listed = self._apt("indextargets", languages, "--format", "$(FILENAME)", *filters).splitlines()
        if not listed:
            raise InputError(f"apt could not get {index.path} of {self.release}")
        path = self.downloads / str(index)
        # apt chooses the compression of its lists, so its own helper reads them.
        content = _run(["/usr/lib/apt/apt-helper", "cat-file", listed[0]])
        with atomic.replacing(path) as stream:
            stream.write(content)
        return path

    def _apt(self, command: str, *arguments: str, folder: str | None = None) -> str:
        settings = ["-c", str(self.state / "apt.conf")]
        folders = [f"-oDir::State::Lists={self.state / 'lists'}", f"-oDir::Cache={self.state}"]
        return _run(["apt-get", command, "-qq", *settings, *folders, *arguments], folder).decode()


def _run(command: Sequence[str], folder: str | None = None) -> bytes:
    env = os.environ | {"LC_ALL": "C"}
    result = subprocess.run(command, cwd=folder, env=env, stdin=subprocess.DEVNULL, capture_output=True)
    if result.returncode:
        lines = result.stderr.decode(errors="replace").splitlines()
        # Root always gets this warning about a private folder, and it is never the cause.
        message = " ".join(line for line in lines if "unsandboxed" not in line)
        raise InputError(f"`{command[0]} {command[1]}` failed: {message}")
    return result.stdout
