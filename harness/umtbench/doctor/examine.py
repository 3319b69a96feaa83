"""Checks whether this machine can run a suite, and says what to do if not. Nothing is fetched or changed."""

import fcntl
import os
import shlex
import shutil
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

from umtbench.common import locations
from umtbench.common.units import show_memory
from umtbench.doctor.compiler import INSTALL_COMPILER, CompilerError, check_compiler
from umtbench.prepare.corpora import Corpora
from umtbench.runtimes import gpus
from umtbench.runtimes.manager import runtime_class
from umtbench.runtimes.probes import DoctorFinding, Probe, Severity
from umtbench.runtimes.registry import RUNTIMES
from umtbench.settings import Selection
from umtbench.suite.loader import SuiteFile, load_suite

PROBE_SECONDS = 30  # Long enough that a busy machine is not reported as broken.
_NO_SPACE, _LITTLE_SPACE = 10**8, 2 * 10**9

_INSTALL_LMPLZ = "use runtime=docker, or build it from the kenlm package's source"
_REBUILD = "run `make` in the clone, or install umtbench again"


def examine(
    suite: str | Path = "stress-test", *, tier: str | None = None, out: Path = Path("runs")
) -> list[DoctorFinding]:
    """Check the compiler, runtimes, GPU, disk and data. Only a bad suite raises an error."""
    selection = Selection(suite=str(suite), tier=tier, out=out)
    corpora, cache = _cached_corpora(load_suite(selection.suite, selection.tier)), locations.data_cache()
    # With nothing to fetch, a run only reads the cache, and does not look at the mirror.
    if_fetching: Severity = "note" if all(corpora.values()) else "fault"
    compiler, toolkit, *others = _run_probes(
        Probe("compiler", _probe_compiler, "note", INSTALL_COMPILER),
        Probe("toolkit", _probe_toolkit, "fault", _REBUILD),
        Probe("lmplz", _probe_lmplz, "note", _INSTALL_LMPLZ),
        *(probe for name in RUNTIMES for probe in runtime_class(name).probes()),
        Probe("gpu", _probe_gpu, "note", "see why `nvidia-smi` fails"),
        Probe("out", partial(_probe_disk, selection.out), "fault", "name another folder in out="),
        Probe("cache", partial(_probe_disk, cache), if_fetching, "name another folder in BENCH_CACHE"),
        Probe("mirror", _probe_mirror, if_fetching, "correct BENCH_MIRROR, or unset it"),
    )
    # A built toolkit, as from a wheel, needs no compiler.
    if compiler.status != "ok" and toolkit.status != "ok":
        compiler = replace(compiler, status="fault")
    return [compiler, toolkit, *others, *_data_findings(selection, corpora)]


def _run_probes(*probes: Probe) -> Iterator[DoctorFinding]:
    """Run the probes at once. They run in daemon threads, so a probe that hangs cannot block the exit."""
    findings: dict[Probe, list[DoctorFinding]] = {}

    def run(probe: Probe) -> None:
        try:
            findings[probe] = list(probe.run(probe))
        except Exception as error:  # A broken machine can raise anything.
            findings[probe] = [probe.failed(f"could not be checked: {error}")]

    deadline = time.monotonic() + PROBE_SECONDS
    threads = [threading.Thread(target=run, args=[probe], daemon=True) for probe in probes]
    for thread in threads:
        thread.start()
    for probe, thread in zip(probes, threads, strict=True):
        thread.join(deadline - time.monotonic())
        yield from findings.get(probe, [probe.failed(f"no answer in {PROBE_SECONDS} seconds")])


def _run(words: Sequence[str], text: str = "") -> subprocess.CompletedProcess[str]:
    # The program is killed shortly before its probe times out, so that it is not left running.
    return subprocess.run(
        words, input=text, capture_output=True, text=True, errors="replace", timeout=PROBE_SECONDS - 2
    )


def _probe_compiler(probe: Probe) -> Iterator[DoctorFinding]:
    try:
        yield probe.passed(f"{check_compiler(PROBE_SECONDS - 2)} compiles C++20")
    except CompilerError as error:
        yield probe.failed(f"{error}; only building the toolkit needs it")


def _probe_toolkit(probe: Probe) -> Iterator[DoctorFinding]:
    """Import umtkit in another process: the harness imports no system's code, and a bad build can crash."""
    process = _run([sys.executable, "-B", "-P", "-c", "import umtkit"])
    if process.returncode:
        yield probe.failed(f"umtkit does not load: {_last_error(process)}")
    else:
        yield probe.passed("umtkit's C++ is built, and loads")


def _last_error(process: subprocess.CompletedProcess[str]) -> str:
    return process.stderr.strip().rpartition("\n")[2] or f"exit status {process.returncode}"


def _probe_lmplz(probe: Probe) -> Iterator[DoctorFinding]:
    if not (program := shutil.which("lmplz")):
        yield probe.failed("not on PATH; only language models of corpora too large for memory need it")
        return
    with tempfile.TemporaryDirectory() as folder:
        options = ["--order=2", "--memory=64M", "--vocab_estimate=10", "--discount_fallback"]
        process = _run([program, *options, f"--temp_prefix={folder}/"], "a b\n")
    if process.returncode or "\\end\\" not in process.stdout:
        yield probe.failed(f"{program} cannot estimate a model: {_last_error(process)}")
    else:
        yield probe.passed(f"{program} estimates a model")


def _probe_gpu(probe: Probe) -> Iterator[DoctorFinding]:
    if visible := gpus.find_gpus():
        yield probe.passed(", ".join(f"{gpu.index}: {gpu.name}" for gpu in visible))
    else:
        remedy = "if there is one, install its driver, and check `nvidia-smi` and CUDA_VISIBLE_DEVICES"
        yield probe.failed("no NVIDIA GPU is visible; only gpus= needs one", remedy)


def _probe_disk(folder: Path, probe: Probe) -> Iterator[DoctorFinding]:
    """Check that a folder can be written. If it does not exist yet, check its nearest existing parent."""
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
        yield probe.passed(f"{folder} can be written; {show_memory(free)} free")
    else:
        status = probe.severity if free < _NO_SPACE else "note"
        remedy = f"free some space, or {probe.remedy}"
        yield DoctorFinding(probe.check, status, f"{folder} has only {show_memory(free)} free", remedy)


def _probe_mirror(probe: Probe) -> Iterator[DoctorFinding]:
    if not (setting := os.environ.get("BENCH_MIRROR")):
        yield probe.passed("BENCH_MIRROR is not set; missing corpora are downloaded")
    elif (folder := Path(setting).expanduser()).is_dir():
        count = sum(path.is_file() for path in folder.iterdir())
        yield probe.passed(f"{folder} is searched before any download; files in it: {count}")
    else:
        yield probe.failed(f"BENCH_MIRROR is {setting}, which is not a folder")


def _cached_corpora(loaded: SuiteFile) -> dict[str, bool]:
    """Map each corpus that needs a download to whether it is cached. `load_suite` checks local files."""
    corpora = Corpora(loaded.suite)
    cached = {}
    for view in (view for cell in loaded.suite.cells for view in corpora.views(cell)):
        corpus = loaded.suite.corpora[view.corpus]
        if corpus.is_remote(view.languages):
            name = f"{view.corpus} ({' '.join(view.languages)})"
            try:
                cached[name] = corpora.is_fetched(view)
            except OSError:  # The check of the cache reports the cause.
                cached[name] = False
    return cached


def _data_findings(selection: Selection, corpora: dict[str, bool]) -> Iterator[DoctorFinding]:
    if not corpora:
        yield DoctorFinding("data", "ok", "the suite reads only its own files, and they exist")
    if cached := [name for name in corpora if corpora[name]]:
        yield DoctorFinding("data", "ok", f"in the cache: {', '.join(cached)}")
    if missing := [name for name in corpora if not corpora[name]]:
        keys = {"suite": selection.suite, "tier": selection.tier, "fetch": "true"}
        fetch = shlex.join(["bench", "data", *(f"{key}={value}" for key, value in keys.items() if value)])
        remedy = f"a run fetches them, as does `{fetch}`; offline, set BENCH_MIRROR to a folder of copies"
        yield DoctorFinding("data", "note", f"not fetched yet: {', '.join(missing)}", remedy)
