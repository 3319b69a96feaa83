"""Records the files outside a system's snapshot that a Python process imports, reads or runs.

A local command has this folder on its PYTHONPATH, so each Python that it starts loads this file first. That
is the system's interpreter, 3.7 or later, so nothing of umtbench is imported here. Nor is any module that
Python has not loaded already, as the system may have its own of that name.

Each entry of the trace is written before its file is used, so a kill loses none.
`umtbench.runner.reuse.traces` describes the entries, and reads them.
"""

from __future__ import annotations

import os
import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence
    from importlib.machinery import ModuleSpec
    from types import ModuleType
    from typing import Any

_HERE = os.path.dirname(os.path.abspath(__file__))
_STANDARD_LIBRARY = os.path.dirname(os.path.realpath(os.__file__)) + "/"
_INSTALLED = ("/site-packages/", "/dist-packages/")
_PRELOADING = ("LD_PRELOAD", "ASAN_OPTIONS", "APPTAINERENV_LD_PRELOAD", "SINGULARITYENV_LD_PRELOAD")
_WRITING = os.O_WRONLY | os.O_TRUNC | os.O_APPEND


def _setting(name: str) -> list[str]:
    return [line for line in os.environ.get(f"UMTBENCH_{name}", "").split("\n") if line]


class Tracer:
    """The first finder in `sys.meta_path`. It asks the other finders, and records what they find."""

    def __init__(self) -> None:
        self._trace = os.environ.get("UMTBENCH_TRACE")
        self._mirror = os.environ.get("UMTBENCH_MIRROR", "")
        self._own = tuple(f"{folder}/" for folder in _setting("OWN"))
        self._copies = list(zip(_setting("ORIGINALS"), _setting("COPIES")))
        self._seen = {("write", self._trace)}
        self._variables = {name: value for name, value in os.environ.items() if name.startswith("UMTBENCH_")}
        self._preloaded = {name: os.environ[name] for name in _PRELOADING if name in os.environ}
        self._listings: dict[str, list[str]] = {}
        self._real_folders: dict[str, str] = {}

    def record(self, kind: str, path: str) -> None:
        if not self._trace or (kind, path) in self._seen:
            return
        self._seen.add((kind, path))
        try:
            status = os.stat(path)
            signature = f"{status.st_size}-{status.st_mtime_ns}-{status.st_ctime_ns}-{status.st_ino}"
        except (OSError, ValueError):
            signature = ""
        descriptor = os.open(self._trace, os.O_WRONLY | os.O_APPEND)
        try:
            os.write(descriptor, os.fsencode(f"{kind}\t{signature}\t{path}\0"))
        finally:
            os.close(descriptor)

    def record_file(self, kind: str, name: Any) -> None:
        path = _absolute(name)
        if not path or (kind, path) in self._seen or "/__pycache__/" in path:
            return
        real, original = self._real_path(path), self._original(path)
        if real.startswith(_STANDARD_LIBRARY) and not _is_installed(real):
            return
        if not os.path.exists(path):
            # A missing file is recorded too, because the result could change if it appeared.
            if not (self._is_in_own_folder(original) or os.path.exists(original)):
                self.record(kind, original)
        elif self._is_in_own_folder(real):
            if kind == "list" and self._original(real) != real:
                self.record(kind, self._original(real))
        elif os.path.isdir(real) == (kind == "list"):
            # A link that the command made will be deleted, so the file's real path is recorded.
            is_permanent = not self._is_in_own_folder(original) and (
                original == path or self._real_path(original) == real
            )
            if kind != "list" or not _is_installed(real + "/"):
                self.record(kind, original if is_permanent else real)

    def _real_path(self, path: str) -> str:
        """Python's own folders and those of installed packages hold most modules, and are resolved once."""
        folder, _, name = path.rpartition("/")
        is_fixed = path.startswith(_STANDARD_LIBRARY) or (path.startswith("/") and _is_installed(path))
        if not is_fixed or name in ("", ".", "..") or os.path.islink(path):
            return os.path.realpath(path)
        if folder not in self._real_folders:
            if not os.path.isdir(folder):
                return os.path.realpath(path)
            self._real_folders[folder] = os.path.realpath(folder)
        return f"{self._real_folders[folder]}/{name}"

    def _record_replaced(self, name: Any) -> None:
        """Record a write to a name. If the name is a link, its target is not affected."""
        path = _absolute(name)
        if path and "/__pycache__/" not in path and not self._is_in_own_folder(self._original(path)):
            self.record("write", self._original(path))

    def _original(self, path: str) -> str:
        return path[len(self._mirror) :] if path.startswith(self._mirror + "/") else path

    def _is_in_own_folder(self, path: str) -> bool:
        return (path + "/").startswith(self._own)

    def find_spec(
        self, name: str, path: Sequence[str] | None = None, target: ModuleType | None = None
    ) -> ModuleSpec | None:
        finders: list[Any] = sys.meta_path
        for finder in finders[finders.index(self) + 1 :]:
            spec: ModuleSpec | None = getattr(finder, "find_spec", lambda *_: None)(name, path, target)
            if spec and spec.has_location and spec.origin:
                return self._record_module(spec, spec.origin)
            if spec:
                return spec
        # The system may work without this module, and behave differently once it is installed.
        self._record_absence(name, sys.path if path is None else path)
        return None

    def _record_absence(self, name: str, folders: Sequence[str]) -> None:
        last = name.rpartition(".")[2]
        for folder in folders:
            for file in (f"{last}.py", f"{last}/__init__.py"):
                self.record_file("import", os.path.join(folder, file))

    def _record_module(self, spec: ModuleSpec, origin: str) -> ModuleSpec | None:
        """Record a module. If an editable install or an absolute path bypassed its copy, load the copy."""
        real = self._real_path(origin)
        for original, folder in self._copies:
            copy = folder + real[len(original) :]
            if (real + "/").startswith(original + "/") and os.path.isfile(copy):
                if os.path.realpath(copy) == copy:
                    # This module is where importlib.util gets the function from.
                    machinery = sys.modules["_frozen_importlib_external"]
                    moved: ModuleSpec | None = machinery.spec_from_file_location(spec.name, copy)
                    return moved
                break
        self.record_file("import", getattr(spec.loader, "archive", origin))
        if type(spec.loader).__name__ == "SourceFileLoader" and not self._is_never_edited(real):
            # Python would run old bytecode after an edit that keeps the size, within the same second.
            vars(spec.loader)["path_stats"] = _no_bytecode
        if "." not in spec.name and not real.startswith(self._own):
            folder = os.path.dirname(origin)
            if spec.submodule_search_locations:
                folder = os.path.dirname(folder)
            self._record_installation(spec.name, folder)
            # A module of this name in an earlier folder would take its place.
            is_standard = real.startswith(_STANDARD_LIBRARY) and not _is_installed(real)
            searched = [] if is_standard else [os.path.abspath(entry) for entry in sys.path]
            folder = os.path.abspath(folder)
            if folder in searched:
                earlier = searched[: searched.index(folder)]
                self._record_absence(
                    spec.name, [entry for entry in earlier if not self._is_own_folder(entry)]
                )
        return spec

    def _is_own_folder(self, folder: str) -> bool:
        return os.path.isdir(folder) and self._is_in_own_folder(os.path.realpath(folder))

    def _is_never_edited(self, real: str) -> bool:
        return _is_installed(real) or real.startswith((_STANDARD_LIBRARY, *self._own))

    def _record_installation(self, name: str, folder: str) -> None:
        """Record a package's metadata, to notice any upgrade, or an editable install's .pth file."""
        if _is_installed(folder + "/"):
            for entry in self._entries(folder):
                if entry.endswith(".dist-info") and entry.lower().startswith(name.lower() + "-"):
                    self.record_file("import", os.path.join(folder, entry, "METADATA"))
        elif not (os.path.realpath(folder) + "/").startswith(_STANDARD_LIBRARY):
            for site in (site for site in sys.path if _is_installed(site + "/")):
                for entry in self._entries(site):
                    if entry.endswith(".pth") or entry.startswith("__editable__"):
                        self._record_if_it_mentions(os.path.join(site, entry), folder)

    def _record_if_it_mentions(self, path: str, folder: str) -> None:
        self._seen.add(("read", path))
        try:
            with open(path, "rb") as stream:
                if os.fsencode(folder) in stream.read():
                    self.record_file("import", path)
        except OSError:
            pass

    def _entries(self, folder: str) -> list[str]:
        if folder not in self._listings:
            self._listings[folder] = os.listdir(folder) if os.path.isdir(folder) else []
        return self._listings[folder]

    def _keep_in_child(self, variables: Any) -> None:
        """Put the tracer back if the system starts a process with a new PYTHONPATH or environment."""
        if isinstance(variables, dict) or variables is os.environ:
            folders = os.fspath(variables.get("PYTHONPATH", ""))
            if isinstance(folders, str) and _HERE not in folders.split(os.pathsep):
                variables["PYTHONPATH"] = _HERE + os.pathsep + folders if folders else _HERE
                variables.update({**self._preloaded, **variables, **self._variables})

    def audit(self, event: str, arguments: tuple[Any, ...]) -> None:
        """Handle one of Python's audit events."""
        if event == "open":
            kind = "update" if arguments[2] & (os.O_RDWR | os.O_CREAT) else "read"
            self.record_file("write" if arguments[2] & _WRITING else kind, arguments[0])
        elif event == "sqlite3.connect":
            self.record_file("update", arguments[0])
        elif event in ("os.listdir", "os.scandir"):
            # Python lists the folders of modules to find one, which `find_spec` records more exactly.
            caller = sys._getframe(2).f_code.co_filename
            if "importlib" not in caller and caller != __file__:
                self.record_file("list", arguments[0])
        elif event in ("os.rename", "os.link", "os.symlink"):
            self._record_replaced(arguments[1])
        elif event == "ctypes.dlopen" and "/" in str(arguments[0]):
            self.record_file("import", arguments[0])
        elif event in ("subprocess.Popen", "os.exec", "os.posix_spawn") and arguments[0]:
            if event == "subprocess.Popen":
                self._keep_in_child(os.environ if arguments[3] is None else arguments[3])
            program = os.fsdecode(arguments[0])
            if "/" in program:
                self.record_file("read", program)
            else:
                self.record("program", program)
        elif event == "cpython.run_file":
            self.record_file("import", arguments[0])
            folder, script = os.path.split(arguments[0])
            if folder in os.get_exec_path():
                self.record("program", script)


def _absolute(name: Any) -> str:
    """Return an absolute path, or an empty string if `name` is not a path, such as a file descriptor."""
    if not isinstance(name, (str, bytes, os.PathLike)) or "\0" in os.fsdecode(name):
        return ""
    path = os.fsdecode(name)
    # After a link, ".." does not undo the name before it, so the path is not normalised.
    return path if os.path.isabs(path) else os.path.join(os.getcwd(), path)


def _is_installed(path: str) -> bool:
    return any(part in path for part in _INSTALLED)


def _no_bytecode(path: str) -> None:
    """A loader that cannot get a source file's time neither reads nor writes its bytecode."""
    raise OSError(path)


def install() -> None:
    tracer = Tracer()
    tracer.record_file("import", sys.executable)
    sys.meta_path.insert(0, tracer)
    if hasattr(sys, "addaudithook"):
        # A bound method is slow to call here, as Python looks for a missing attribute at each event.
        sys.addaudithook(lambda event, arguments: tracer.audit(event, arguments))


def load_other_sitecustomize() -> None:
    """Load any other `sitecustomize`, such as Debian's, which this file would hide."""
    this = sys.modules.pop(__name__)
    sys.path[:] = [folder for folder in sys.path if folder != _HERE]
    try:
        __import__(__name__)
    except ImportError as error:
        if error.name != __name__:
            raise
        sys.modules[__name__] = this


def run(words: list[str]) -> None:
    """Do what `python WORDS` does. With -S, -E or -I, Python loads this file only as its script."""
    main = type(sys)("__main__")
    first, *rest = words
    if sys.path[0] == _HERE:
        sys.path[0] = {"-c": "", "-m": os.getcwd()}.get(first, os.path.dirname(os.path.realpath(first)))
    sys.modules["_umtbench_tracer"], sys.modules["__main__"] = sys.modules["__main__"], main
    if first == "-m":
        import runpy

        sys.argv = rest
        runpy.run_module(rest[0], run_name="__main__", alter_sys=True)
    elif first == "-c":
        sys.argv = ["-c", *rest[1:]]
        exec(compile(rest[0], "<string>", "exec", dont_inherit=True), vars(main))
    else:
        sys.argv, main.__file__ = words, os.path.abspath(first)
        with open(first, "rb") as stream:
            code = compile(stream.read(), main.__file__, "exec", dont_inherit=True)
        exec(code, vars(main))


install()
if __name__ == "__main__":
    run(sys.argv[1:])
else:
    load_other_sitecustomize()
