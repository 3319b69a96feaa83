"""`bench doctor` on fake machines, built from scripts and a small server."""

import json
import os
import re
import shutil
import socket
import socketserver
import subprocess
import sys
import tempfile
import threading
from http.server import BaseHTTPRequestHandler
from pathlib import Path
from types import SimpleNamespace

import pytest

from umtbench.doctor import examine
from umtbench.suite.loader import load_suite

REAL_PATH = os.environ["PATH"]
HEALTHY = {"ServerVersion": "27.1.0", "MemoryLimit": True, "CpuCfsQuota": True, "Runtimes": {"nvidia": {}}}


@pytest.fixture
def engine_socket(monkeypatch):
    """Where DOCKER_HOST points. It is not under tmp_path, which can be too long for a socket's name."""
    with tempfile.TemporaryDirectory() as folder:
        monkeypatch.setenv("DOCKER_HOST", f"unix://{folder}/sock")
        yield f"{folder}/sock"


@pytest.fixture(autouse=True)
def bare_machine(project, monkeypatch, engine_socket):
    """No compiler, engine, GPU or data."""
    monkeypatch.setenv("PATH", str(project.root / "bin"))
    monkeypatch.setenv("DOCKER_CONFIG", str(project.root / "docker"))
    for name in ("CXX", "BENCH_MIRROR", "CUDA_VISIBLE_DEVICES", "DOCKER_TLS_VERIFY", "DOCKER_CERT_PATH"):
        monkeypatch.delenv(name, raising=False)


@pytest.fixture
def serve(engine_socket):
    """Starts an engine that answers /info with the given reply."""
    replies = {"version": {"ApiVersion": "1.46"}}

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            body = json.dumps(replies[self.path.rpartition("/")[2]]).encode()
            self.wfile.write(b"HTTP/1.0 200 OK\r\nContent-Length: %d\r\n\r\n%s" % (len(body), body))

    with socketserver.UnixStreamServer(engine_socket, Handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield lambda info: replies.update(info=info)
        server.shutdown()


def findings(project, *words, status=0):
    finished = project.bench("doctor", "format=json", *words)
    assert finished.status == status, finished.out + finished.err
    found = json.loads(finished.out)
    assert all(bool(finding["remedy"]) == (finding["status"] != "ok") for finding in found)
    return {finding["check"]: SimpleNamespace(**finding) for finding in found}


def write_program(project, name, script):
    project.write(f"bin/{name}", f"#!/bin/sh\n{script}\n").chmod(0o755)


def fill_cache():
    for corpus in load_suite("smoke").suite.corpora.values():
        for language in corpus.languages:
            (path := corpus.cache_path(language)).parent.mkdir(parents=True, exist_ok=True)
            path.touch()


def test_missing_optional_parts_are_only_notes_and_nothing_is_changed(project, engine_socket):
    before = sorted(project.root.rglob("*"))
    found = findings(project)
    assert {name: finding.status for name, finding in found.items()} == {
        **dict.fromkeys(["toolkit", "out", "cache", "mirror"], "ok"),
        **dict.fromkeys(["compiler", "lmplz", "engine", "apptainer", "gpu", "data"], "note"),
    }
    assert engine_socket in found["engine"].detail
    assert "start Docker" in found["engine"].remedy
    assert "bench data suite=stress-test fetch=true" in found["data"].remedy
    assert sorted(project.root.rglob("*")) == before


def test_the_table_gives_remedies_and_a_summary(project):
    assert project.bench("doctor").out.endswith("Nothing stops a local run.\n")
    finished = project.bench("doctor", "out=train.fr/runs")
    assert finished.status == 1
    assert "train.fr: Not a directory\n" in finished.out
    assert "Remedy: name another folder in out=\n" in finished.out
    assert finished.out.endswith("Faults that stop a run: out.\n")


@pytest.mark.skipif(not shutil.which("c++"), reason="there is no C++ compiler")
def test_a_compiler_must_really_compile_cpp20(project, monkeypatch):
    monkeypatch.setenv("PATH", f"{project.root / 'bin'}:{REAL_PATH}")
    write_program(project, "nvidia-smi", "exit 9")
    assert findings(project)["compiler"].status == "ok"
    write_program(project, "old", 'exec c++ "$@" -std=c++17')
    for compiler in ("old -O0", "true"):
        monkeypatch.setenv("CXX", compiler)
        assert "cannot compile C++20" in findings(project)["compiler"].detail


@pytest.mark.parametrize(
    ("code", "message"),
    [("raise ImportError('stale')", "stale"), ("import os; os.kill(os.getpid(), 9)", "-9")],
)
def test_a_toolkit_that_does_not_load_is_a_fault_and_needs_a_compiler(project, monkeypatch, code, message):
    # An editable install's finder would come before PYTHONPATH, so a start-up hook moves it last.
    project.write("site/umtkit.py", code)
    project.write(
        "site/sitecustomize.py", "import sys\nsys.meta_path.sort(key=lambda f: not isinstance(f, type))"
    )
    monkeypatch.setenv("PYTHONPATH", str(project.root / "site"))
    found = findings(project, status=1)
    assert (found["toolkit"].status, found["compiler"].status) == ("fault", "fault")
    assert message in found["toolkit"].detail


@pytest.mark.parametrize(
    ("script", "status", "message"),
    [
        (r"printf '%s\n' '\end\'", "ok", "estimates a model"),
        ("echo 'libboost_thread.so: not found' >&2; exit 127", "note", "libboost_thread.so"),
        ("exit 0", "note", "cannot estimate"),
    ],
)
def test_lmplz_must_really_run(project, script, status, message):
    write_program(project, "lmplz", script)
    found = findings(project)["lmplz"]
    assert found.status == status
    assert message in found.detail


def test_an_engine_and_gpus_are_described(project, serve):
    serve(HEALTHY)
    write_program(project, "nvidia-smi", "echo '0, GPU-aa, NVIDIA H100'; echo '1, GPU-bb, NVIDIA H200'")
    found = findings(project)
    assert found["engine"].detail == "Docker 27.1.0, API 1.46"
    assert found["gpu"].detail == "0: NVIDIA H100, 1: NVIDIA H200"
    assert (found["limits"].status, found["nvidia-runtime"].status) == ("ok", "ok")

    serve(HEALTHY | {"MemoryLimit": False, "Runtimes": {}})
    found = findings(project)
    assert "cannot limit" in found["limits"].detail
    assert "cgroup" in found["limits"].remedy
    assert "NVIDIA Container Toolkit" in found["nvidia-runtime"].remedy

    serve(["not an engine"])
    assert "could not be checked" in findings(project)["engine"].detail


def test_a_hung_engine_blocks_neither_the_answer_nor_the_exit(project, engine_socket):
    """The client itself would wait for ever here."""
    script = (
        "from umtbench import cli; from umtbench.doctor import examine\n"
        "from umtbench.runtimes.docker import engine\n"
        "examine.PROBE_SECONDS, engine._FIRST_ANSWER_SECONDS = 0.2, 10**6; cli.main()"
    )
    with socket.socket(socket.AF_UNIX) as silent:
        silent.bind(engine_socket)
        silent.listen()
        command = [sys.executable, "-c", script, "doctor"]
        done = subprocess.run(command, capture_output=True, text=True, timeout=120)
    assert done.stderr == ""
    assert re.search(r"^note +engine +no answer in 0.2 seconds$", done.stdout, re.MULTILINE)


@pytest.mark.parametrize(("free", "status"), [(5 * 10**7, "fault"), (10**9, "note"), (10**10, "ok")])
def test_little_free_space_is_a_note_or_a_fault(project, monkeypatch, free, status):
    monkeypatch.setattr(examine.shutil, "disk_usage", lambda path: SimpleNamespace(free=free))
    assert findings(project, status=int(status == "fault"))["out"].status == status


def test_the_cache_and_the_mirror_matter_only_while_there_is_something_to_fetch(project, monkeypatch):
    monkeypatch.setenv("BENCH_MIRROR", "nowhere")
    assert findings(project, "suite=smoke", status=1)["mirror"].status == "fault"
    fill_cache()
    found = findings(project, "suite=smoke")
    assert (found["mirror"].status, found["data"].status) == ("note", "ok")
    assert found["data"].detail.startswith("in the cache: manuals")

    monkeypatch.setenv("BENCH_MIRROR", str(project.write("mirror/a.deb", "").parent))
    monkeypatch.setenv("BENCH_CACHE", str(Path("train.fr", "cache")))
    found = findings(project, "suite=smoke", status=1)
    assert (found["cache"].status, found["mirror"].status) == ("fault", "ok")
    assert "BENCH_CACHE" in found["cache"].remedy
    found = findings(project, "suite=suite.yaml")
    assert (found["cache"].status, found["data"].status) == ("note", "ok")


def test_an_unknown_suite_is_bad_input(project):
    finished = project.bench("doctor", "suite=smok")
    assert finished.status == 2
    assert "smoke" in finished.err
