"""Notes the files outside a system's snapshot that a Python process imports, reads or runs.

A local command has this folder on its PYTHONPATH, so each Python that it starts loads this file first. That
is the system's interpreter, 3.7 or later, so nothing of umtbench is imported here. Nor is any module that
Python has not loaded already, as the system may have its own of that name.

Each entry of the trace is written before its file is used, so a kill loses none. `umtbench.runner.traces`
gives their form, and reads them.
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
    """It is the first finder of modules, and asks the others."""

    def __init__(self) -> None:
        self._trace = os.environ.get("UMTBENCH_TRACE")
        self._mirror = os.environ.get("UMTBENCH_MIRROR", "")
        self._own = tuple(f"{folder}/" for folder in _setting("OWN"))
        self._copies = list(zip(_setting("ORIGINALS"), _setting("COPIES")))
        self._seen = {("write", self._trace)}
        self._variables = {name: value for name, value in os.environ.items() if name.startswith("UMTBENCH_")}
        self._preloaded = {name: os.environ[name] for name in _PRELOADING if name in os.environ}
        self._listings: dict[str, list[str]] = {}

    def note(self, kind: str, path: str) -> None:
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

    def note_file(self, kind: str, name: Any) -> None:
        path = _absolute(name)
        if not path or (kind, path) in self._seen or "/__pycache__/" in path:
            return
        real, original = os.path.realpath(path), self._original(path)
        if real.startswith(_STANDARD_LIBRARY) and not _is_installed(real):
            return
        if not os.path.exists(path):
            # A file that is missing beside the system would change the result by appearing.
            if not (self._lies_in_own(original) or os.path.exists(original)):
                self.note(kind, original)
        elif self._lies_in_own(real):
            if kind == "list" and self._original(real) != real:
                self.note(kind, self._original(real))
        elif os.path.isdir(real) == (kind == "list"):
            # A link that the command made will be deleted, so the file is noted by its own name.
            lasts = not self._lies_in_own(original) and os.path.realpath(original) == real
            if kind != "list" or not _is_installed(real + "/"):
                self.note(kind, original if lasts else real)

    def _note_replaced(self, name: Any) -> None:
        """If it is a link, the file that it leads to stays as it is."""
        path = _absolute(name)
        if path and "/__pycache__/" not in path and not self._lies_in_own(self._original(path)):
            self.note("write", self._original(path))

    def _original(self, path: str) -> str:
        return path[len(self._mirror) :] if path.startswith(self._mirror + "/") else path

    def _lies_in_own(self, path: str) -> bool:
        return (path + "/").startswith(self._own)

    def find_spec(
        self, name: str, path: Sequence[str] | None = None, target: ModuleType | None = None
    ) -> ModuleSpec | None:
        finders: list[Any] = sys.meta_path
        for finder in finders[finders.index(self) + 1 :]:
            spec: ModuleSpec | None = getattr(finder, "find_spec", lambda *_: None)(name, path, target)
            if spec and spec.has_location and spec.origin:
                return self._found(spec, spec.origin)
            if spec:
                return spec
        # The system may go on without it, and do otherwise once it is installed.
        self._note_absence(name, sys.path if path is None else path)
        return None

    def _note_absence(self, name: str, folders: Sequence[str]) -> None:
        last = name.rpartition(".")[2]
        for folder in folders:
            for file in (f"{last}.py", f"{last}/__init__.py"):
                self.note_file("import", os.path.join(folder, file))

    def _found(self, spec: ModuleSpec, origin: str) -> ModuleSpec | None:
        """An editable install or an absolute path leads to the original, so the copy takes its place."""
        real = os.path.realpath(origin)
        for original, folder in self._copies:
            copy = folder + real[len(original) :]
            if (real + "/").startswith(original + "/") and os.path.isfile(copy):
                if os.path.realpath(copy) == copy:
                    # This module is where importlib.util gets the function from.
                    machinery = sys.modules["_frozen_importlib_external"]
                    moved: ModuleSpec | None = machinery.spec_from_file_location(spec.name, copy)
                    return moved
                break
        self.note_file("import", getattr(spec.loader, "archive", origin))
        if type(spec.loader).__name__ == "SourceFileLoader" and not self._is_never_edited(real):
            # Python would run old bytecode after an edit that keeps the size, within the same second.
            vars(spec.loader)["path_stats"] = _no_bytecode
        if "." not in spec.name and not real.startswith(self._own):
            folder = os.path.dirname(origin)
            if spec.submodule_search_locations:
                folder = os.path.dirname(folder)
            self._note_installation(spec.name, folder)
            # A module of this name in an earlier folder would take its place.
            searched = [os.path.abspath(each) for each in sys.path]
            folder = os.path.abspath(folder)
            if folder in searched and (_is_installed(real) or not real.startswith(_STANDARD_LIBRARY)):
                earlier = searched[: searched.index(folder)]
                self._note_absence(spec.name, [each for each in earlier if not self._is_own(each)])
        return spec

    def _is_own(self, folder: str) -> bool:
        return os.path.isdir(folder) and self._lies_in_own(os.path.realpath(folder))

    def _is_never_edited(self, real: str) -> bool:
        return _is_installed(real) or real.startswith((_STANDARD_LIBRARY, *self._own))

    def _note_installation(self, name: str, folder: str) -> None:
        """An upgrade may change only files that no import shows, and an editable install may be moved."""
        if _is_installed(folder + "/"):
            for entry in self._entries(folder):
                if entry.lower().startswith(name.lower() + "-") and entry.endswith(".dist-info"):
                    self.note_file("import", os.path.join(folder, entry, "METADATA"))
        elif not (os.path.realpath(folder) + "/").startswith(_STANDARD_LIBRARY):
            for site in (site for site in sys.path if _is_installed(site + "/")):
                for entry in self._entries(site):
                    if entry.endswith(".pth") or entry.startswith("__editable__"):
                        self._note_if_it_names(os.path.join(site, entry), folder)

    def _note_if_it_names(self, path: str, folder: str) -> None:
        self._seen.add(("read", path))
        try:
            with open(path, "rb") as stream:
                if os.fsencode(folder) in stream.read():
                    self.note_file("import", path)
        except OSError:
            pass

    def _entries(self, folder: str) -> list[str]:
        if folder not in self._listings:
            self._listings[folder] = os.listdir(folder) if os.path.isdir(folder) else []
        return self._listings[folder]

    def _keep_in_child(self, variables: Any) -> None:
        """A system may give the Python that it starts a PYTHONPATH, or all its variables, anew."""
        if isinstance(variables, dict) or variables is os.environ:
            folders = os.fspath(variables.get("PYTHONPATH", ""))
            if isinstance(folders, str) and _HERE not in folders.split(os.pathsep):
                variables["PYTHONPATH"] = os.pathsep.join(filter(None, [_HERE, folders]))
                variables.update({**self._preloaded, **variables, **self._variables})

    def audit(self, event: str, arguments: tuple[Any, ...]) -> None:
        """The events are those of Python's table of audit events."""
        if event == "open":
            kind = "update" if arguments[2] & (os.O_RDWR | os.O_CREAT) else "read"
            self.note_file("write" if arguments[2] & _WRITING else kind, arguments[0])
        elif event == "sqlite3.connect":
            self.note_file("update", arguments[0])
        elif event in ("os.listdir", "os.scandir"):
            # Python lists the folders of modules to find one, which `find_spec` notes more exactly.
            caller = sys._getframe(2).f_code.co_filename
            if "importlib" not in caller and caller != __file__:
                self.note_file("list", arguments[0])
        elif event in ("os.rename", "os.link", "os.symlink"):
            self._note_replaced(arguments[1])
        elif event == "ctypes.dlopen" and "/" in str(arguments[0]):
            self.note_file("import", arguments[0])
        elif event in ("subprocess.Popen", "os.exec", "os.posix_spawn") and arguments[0]:
            if event == "subprocess.Popen":
                self._keep_in_child(os.environ if arguments[3] is None else arguments[3])
            program = os.fsdecode(arguments[0])
            if "/" in program:
                self.note_file("read", program)
            else:
                self.note("program", program)
        elif event == "cpython.run_file":
            self.note_file("import", arguments[0])
            folder, script = os.path.split(arguments[0])
            if folder in os.get_exec_path():
                self.note("program", script)


def _absolute(name: Any) -> str:
    """Empty for anything that is no path, such as a file descriptor."""
    if not isinstance(name, (str, bytes, os.PathLike)) or "\0" in os.fsdecode(name):
        return ""
    path = os.fsdecode(name)
    # After a link, ".." does not undo the name before it, so the path is not normalised.
    return path if os.path.isabs(path) else os.path.join(os.getcwd(), path)


def _is_installed(path: str) -> bool:
    return any(part in path for part in _INSTALLED)


def _no_bytecode(path: str) -> None:
    """A loader that cannot learn a source's time neither reads nor writes its bytecode."""
    raise OSError(path)


def install() -> None:
    tracer = Tracer()
    tracer.note_file("import", sys.executable)
    sys.meta_path.insert(0, tracer)
    if hasattr(sys, "addaudithook"):
        # A bound method is slow to call here, as Python looks for a missing attribute at each event.
        sys.addaudithook(lambda event, arguments: tracer.audit(event, arguments))


def load_other_sitecustomize() -> None:
    """This file hides any other `sitecustomize`, such as Debian's."""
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
