"""Whether this machine can run a suite, and what to do if not. Nothing is fetched or changed."""

import fcntl
import os
import shlex
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import closing
from dataclasses import replace
from functools import partial
from pathlib import Path

from umtbench.common import locations
from umtbench.common.errors import InputError
from umtbench.common.units import show_memory
from umtbench.doctor.probes import PATIENCE, DoctorFinding, Probe, Status, side_by_side
from umtbench.prepare.corpora import Corpora
from umtbench.runtimes import gpus
from umtbench.runtimes.docker import engine
from umtbench.settings import Selection
from umtbench.suite.loader import SuiteFile, load_suite

_NO_SPACE, _LITTLE_SPACE = 10**8, 2 * 10**9

_INSTALL_COMPILER = "install g++ 11 or later, or a recent clang, or name one in CXX"
_REBUILD = "run `make` in the clone, or install umtbench again"
# The library's features as well as the language's: a new compiler may come with an old library.
_CPP20 = """
#include <algorithm>
#include <bit>
#include <span>
int values[] = {2, 1};
int main() { return std::bit_ceil(0u + std::ranges::max(std::span(values))) != 2; }
"""


def examine(
    suite: str | Path = "stress-test", *, tier: str | None = None, out: Path = Path("runs")
) -> list[DoctorFinding]:
    """Look at the compiler, engine, GPU, disk and data. Only a bad suite raises an error."""
    selection = Selection(suite=str(suite), tier=tier, out=out)
    corpora = _cached(load_suite(selection.suite, selection.tier))
    # With nothing to fetch, a run only reads the cache, and does not look at the mirror.
    fetching: Status = "note" if all(corpora.values()) else "fault"
    elsewhere = "name another folder in "
    compiler, toolkit, *others = side_by_side(
        Probe("compiler", _compiler, "note", _INSTALL_COMPILER),
        Probe("toolkit", _toolkit, "fault", _REBUILD),
        Probe("lmplz", _lmplz, "note", "use runtime=docker, or build it from the kenlm package's source"),
        Probe("engine", _engine, "note", "restart Docker, or correct DOCKER_HOST"),
        Probe("gpu", _gpu, "note", "see why `nvidia-smi` fails"),
        Probe("out", partial(_disk, selection.out), "fault", elsewhere + "out="),
        Probe("cache", partial(_disk, locations.data_cache()), fetching, elsewhere + "BENCH_CACHE"),
        Probe("mirror", _mirror, fetching, "correct BENCH_MIRROR, or unset it"),
    )
    # A built toolkit, as from a wheel, needs no compiler.
    if compiler.status != "ok" and toolkit.status != "ok":
        compiler = replace(compiler, status="fault")
    return [compiler, toolkit, *others, *_data(selection, corpora)]


def _run(words: Sequence[str], text: str = "") -> subprocess.CompletedProcess[str]:
    # It is killed a little before its probe is given up, so that it is not left running.
    return subprocess.run(
        words, input=text, capture_output=True, text=True, errors="replace", timeout=PATIENCE - 2
    )


def _compiler(probe: Probe) -> Iterator[DoctorFinding]:
    name, *flags = shlex.split(os.environ.get("CXX", "")) or ["c++"]
    if not (program := shutil.which(name)):
        yield probe.failed(f"{name} is not found; only building the toolkit needs it")
        return
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "probe.cpp").write_text(_CPP20)
        done = _run([program, *flags, "-std=c++20", f"{folder}/probe.cpp", "-o", f"{folder}/probe"])
        built = done.returncode == 0 and Path(folder, "probe").exists()
    if built:
        version = _run([program, *flags, "--version"]).stdout.partition("\n")[0]
        yield probe.fine(f"{version or name} compiles C++20")
    else:
        first_error = next((line for line in done.stderr.split("\n") if "error" in line), _last_words(done))
        yield probe.failed(f"{name} cannot compile C++20: {first_error}")


def _toolkit(probe: Probe) -> Iterator[DoctorFinding]:
    """In another process: the harness imports no system's code, and a bad build can crash."""
    done = _run([sys.executable, "-B", "-P", "-c", "import umtkit"])
    if done.returncode:
        yield probe.failed(f"umtkit does not load: {_last_words(done)}")
    else:
        yield probe.fine("umtkit's C++ is built, and loads")


def _last_words(done: subprocess.CompletedProcess[str]) -> str:
    return done.stderr.strip().rpartition("\n")[2] or f"exit status {done.returncode}"


def _lmplz(probe: Probe) -> Iterator[DoctorFinding]:
    if not (program := shutil.which("lmplz")):
        yield probe.failed("not on PATH; only language models of corpora too large for memory need it")
        return
    with tempfile.TemporaryDirectory() as folder:
        options = ["--order=2", "--memory=64M", "--vocab_estimate=10", "--discount_fallback"]
        done = _run([program, *options, f"--temp_prefix={folder}/"], "a b\n")
    if done.returncode or "\\end\\" not in done.stdout:
        yield probe.failed(f"{program} cannot estimate a model: {_last_words(done)}")
    else:
        yield probe.fine(f"{program} estimates a model")


def _engine(probe: Probe) -> Iterator[DoctorFinding]:
    try:
        client = engine.connect()
    except InputError as error:
        yield _refused(probe.check, error)
        return
    with closing(client), engine.explained("describe itself"):
        yield probe.fine(f"Docker {client.info()['ServerVersion']}, API {client.api.api_version}")
        try:
            engine.check_limits(client, memory=True)
            yield DoctorFinding("limits", "ok", "the engine can limit memory and CPU")
        except InputError as error:
            yield _refused("limits", error)
        if gpus.has_nvidia_runtime(client):
            yield DoctorFinding("nvidia-runtime", "ok", "containers can be given GPUs")
        else:
            yield DoctorFinding(
                "nvidia-runtime", "note", "containers cannot be given GPUs", gpus.INSTALL_RUNTIME
            )


def _refused(check: str, error: InputError) -> DoctorFinding:
    """What a run in containers would say: the cause, a semicolon, and the remedy."""
    detail, _, remedy = str(error).rpartition("; ")
    return DoctorFinding(check, "note", detail, remedy)


def _gpu(probe: Probe) -> Iterator[DoctorFinding]:
    if found := gpus.find_gpus():
        yield probe.fine(", ".join(f"{gpu.index}: {gpu.name}" for gpu in found))
    else:
        remedy = "if there is one, install its driver, and check `nvidia-smi` and CUDA_VISIBLE_DEVICES"
        yield probe.failed("no NVIDIA GPU is visible; only gpus= needs one", remedy)


def _disk(folder: Path, probe: Probe) -> Iterator[DoctorFinding]:
    """A folder that does not exist yet is judged by the one in which it would be made."""
    folder = folder.absolute()
    existing = next(path for path in (folder, *folder.parents) if os.path.lexists(path))
    try:
        # Permissions alone miss a full quota, a read-only mount and a file system without locks.
        with tempfile.TemporaryFile(dir=existing, buffering=0) as file:
            file.write(b"\0")
            fcntl.flock(file, fcntl.LOCK_EX)
    except OSError as error:
        yield probe.failed(f"cannot write in {existing}: {error.strerror}")
        return
    free = shutil.disk_usage(existing).free
    if free >= _LITTLE_SPACE:
        yield probe.fine(f"{folder} can be written; {show_memory(free)} free")
    else:
        finding = probe.failed(
            f"{folder} has only {show_memory(free)} free", f"free some space, or {probe.remedy}"
        )
        yield finding if free < _NO_SPACE else replace(finding, status="note")


def _mirror(probe: Probe) -> Iterator[DoctorFinding]:
    if not (setting := os.environ.get("BENCH_MIRROR")):
        yield probe.fine("BENCH_MIRROR is not set; missing corpora are downloaded")
    elif (folder := Path(setting).expanduser()).is_dir():
        count = sum(path.is_file() for path in folder.iterdir())
        yield probe.fine(f"{folder} is searched before any download; files in it: {count}")
    else:
        yield probe.failed(f"BENCH_MIRROR is {setting}, which is not a folder")


def _cached(loaded: SuiteFile) -> dict[str, bool]:
    """Whether each corpus that has to be fetched has been. Loading the suite checked the user's own files."""
    corpora = Corpora(loaded.suite)
    cached = {}
    for view in (view for cell in loaded.suite.cells for view in corpora.views(cell)):
        corpus = loaded.suite.corpora[view.corpus]
        if corpus.is_remote(view.languages):
            name = f"{view.corpus} ({' '.join(view.languages)})"
            try:
                cached[name] = corpora.is_fetched(view)
            except OSError:  # The cache's own finding says why.
                cached[name] = False
    return cached


def _data(selection: Selection, corpora: dict[str, bool]) -> Iterator[DoctorFinding]:
    if not corpora:
        yield DoctorFinding("data", "ok", "the suite reads only its own files, and they exist")
    if cached := [name for name in corpora if corpora[name]]:
        yield DoctorFinding("data", "ok", f"in the cache: {', '.join(cached)}")
    if missing := [name for name in corpora if not corpora[name]]:
        keys = {"suite": selection.suite, "tier": selection.tier, "fetch": "true"}
        fetch = shlex.join(["bench", "data", *(f"{key}={value}" for key, value in keys.items() if value)])
        remedy = f"a run fetches them, as does `{fetch}`; offline, set BENCH_MIRROR to a folder of copies"
        yield DoctorFinding("data", "note", f"not fetched yet: {', '.join(missing)}", remedy)
