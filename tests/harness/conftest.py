"""A small project on disk: a ciphered corpus, a suite, a toy system, and `bench` to run on them."""

import csv
import json
import logging
import random
import shutil
import signal
import subprocess
import sys
import threading
import time
from contextlib import suppress
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest
from lxml import html
from ruamel.yaml import YAML

from umtbench.cli import main
from umtbench.html import charts
from umtbench.report import refresh
from umtbench.sources import retries

DRAW = charts.as_svg


@dataclass
class Finished:
    status: int
    out: str
    err: str


class Project:
    """The word frX of the made-up French is the word enX of its English, so the right output is known."""

    def __init__(self, root, capture, monkeypatch):
        self.root, self._capture, self._monkeypatch = root, capture, monkeypatch
        self.processes = []
        self.train = self.bitext("train", 200)
        self.test = self.bitext("test", 12)
        shutil.copytree(Path(__file__).with_name("toy_system"), root / "toy")
        self.suite()
        monkeypatch.setattr(charts, "as_svg", lambda chart, name: "<svg/>")

    def draw_charts(self):
        """Turn charts on. They take longer than the rest of a toy run, so they are off by default."""
        self._monkeypatch.setattr(charts, "as_svg", DRAW)

    def skip_reports(self):
        """A report takes longer than a toy run. Only a test with the fixture `report` gets one by default."""
        self._monkeypatch.setattr(refresh, "refresh_report", lambda out: out)

    def write(self, name, content):
        path = self.root / name
        path.parent.mkdir(parents=True, exist_ok=True)
        text = "".join(f"{line}\n" for line in content) if isinstance(content, list) else content
        path.write_bytes(text.encode() if isinstance(text, str) else text)
        return path

    def bitext(self, name, size):
        """Write NAME.fr and NAME.en, and return their pairs."""
        words = [first + second for first in "bcdgkl" for second in "aiou"]
        rng = random.Random(name)
        sentences = [rng.sample(words, 7) for _ in range(size)]
        pairs = [tuple(" ".join(side + word for word in s) + "." for side in ("fr", "en")) for s in sentences]
        self.write(f"{name}.fr", [fr for fr, _ in pairs])
        self.write(f"{name}.en", [en for _, en in pairs])
        return pairs

    @staticmethod
    def files(name):
        return {"fr": f"{name}.fr", "en": f"{name}.en"}

    def suite(self, *cells, corpus=None, corpora=None, tests=None, **keys):
        """Write suite.yaml. A cell is given as its changes to fr-en/disjoint/parl; None drops a key."""
        usual = {"pair": "fr-en", "condition": "disjoint", "corpus": "parl", "test": "news"}
        parl = {"parallel": True, "files": self.files("train"), **(corpus or {})}
        data = {
            "name": "mine",
            "corpora": {"parl": parl, **(corpora or {})},
            "tests": {"news": {"files": self.files("test")}, **(tests or {})},
            "cells": [{k: v for k, v in (usual | cell).items() if v is not None} for cell in cells or [{}]],
        }
        # The made-up words are so alike that many lines are near duplicates by chance.
        data = {k: v for k, v in (data | {"near_duplicates": "keep"} | keys).items() if v is not None}
        self.write("suite.yaml", json.dumps(data))

    def manifest(self, folder="toy", **keys):
        """Change keys of a copy of the toy system; None drops one."""
        if not (self.root / folder).exists():
            shutil.copytree(self.root / "toy", self.root / folder)
        data = YAML(typ="safe").load(self.root / folder / "system.yaml") | keys
        self.write(f"{folder}/system.yaml", json.dumps({k: v for k, v in data.items() if v is not None}))

    def metric(self, folder="misses", **keys):
        """Write a metric's folder. It counts the words of a line that its reference lacks."""
        shutil.copytree(Path(__file__).with_name("toy_metric"), self.root / folder, dirs_exist_ok=True)
        data = YAML(typ="safe").load(self.root / folder / "metric.yaml") | keys
        self.write(f"{folder}/metric.yaml", json.dumps({k: v for k, v in data.items() if v is not None}))

    def supervised_system(self):
        train = YAML(typ="safe").load(self.root / "toy/system.yaml")["train"]
        self.manifest(
            "sup", name="sup", supervision="bitext", train=train + " {dev_src} {dev_trg} {mono_trg}"
        )

    def bench(self, *words):
        """Run the command in this process, where a traceback would fail the test."""
        self._monkeypatch.setattr(sys, "argv", ["bench", *map(str, words)])
        self._capture.readouterr()
        with pytest.raises(SystemExit) as ending:
            main()
        return Finished(ending.value.code, *self._capture.readouterr())

    def _run_words(self, words):
        given = {str(word).partition("=")[0] for word in words}
        usual = {"suite": "suite.yaml", "system": "toy"}
        return ["run", *(f"{key}={value}" for key, value in usual.items() if key not in given), *words]

    def run(self, *words, status=0):
        finished = self.bench(*self._run_words(words))
        assert finished.status == status, finished.err
        return finished

    def refused(self, *words):
        """Return the message of a run that must end as bad input before anything trains."""
        finished = self.run(*words, status=2)
        assert self.calls() == []
        return finished.err.splitlines()[-1]

    def start(self, *words):
        """Start a run as a process of its own."""
        command = [sys.executable, "-m", "umtbench", *self._run_words(words)]
        log = self.root / f"run{len(self.processes)}.log"
        with log.open("wb") as stream:
            process = subprocess.Popen(command, stdout=stream, stderr=stream, start_new_session=True)
        process.log = log
        self.processes.append(process)
        return process

    def rows(self, out="runs", **wanted):
        finished = self.bench("results", "format=json", f"out={out}")
        assert finished.status == 0, finished.err
        return [row for row in json.loads(finished.out) if wanted.items() <= row.items()]

    def calls(self, command="train"):
        path = self.root / "calls.jsonl"
        lines = path.read_text().split("\n")[:-1] if path.exists() else []
        return [call for call in map(json.loads, lines) if call["command"] == command]

    def end_waiting(self):
        """Let the trainings with `fault=wait` finish.

        The signal goes into a file that they write too. Any other file would be one of their dependencies,
        and a run that starts before they have seen it change would take the system for a new version.
        """
        with (self.root / "calls.jsonl").open("a") as calls:
            calls.write('{"command": "go"}\n')

    @staticmethod
    def wait_for(condition, seconds=120):
        deadline = time.monotonic() + seconds
        while not (result := condition()):
            assert time.monotonic() < deadline, "it never happened"
            time.sleep(0.02)
        return result


@pytest.fixture
def project(tmp_path, capfd, monkeypatch, request):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("TOY_CALLS", str(tmp_path / "calls.jsonl"))
    monkeypatch.setenv("BENCH_CACHE", str(tmp_path / "cache"))
    # `main` takes over the logger and two signals, as a program may; other tests must not inherit that.
    logger = logging.getLogger("umtbench")
    for name in ("handlers", "propagate"):
        monkeypatch.setattr(logger, name, getattr(logger, name))
    handlers = {number: signal.getsignal(number) for number in (signal.SIGINT, signal.SIGTERM)}
    made = Project(tmp_path, capfd, monkeypatch)
    if "report" not in request.fixturenames:
        made.skip_reports()
    yield made
    for process in made.processes:
        process.kill()
        process.wait()
    for number, handler in handlers.items():
        signal.signal(number, handler)
    logger.setLevel(logging.NOTSET)


@pytest.fixture
def asking(project):
    """The project, with a system in place of the toy system whose model is the same for every seed."""
    shutil.rmtree(project.root / "toy")
    shutil.copytree(Path(__file__).with_name("asking_system"), project.root / "toy")
    return project


class Report:
    """Reads the current files of a project's report."""

    def __init__(self, project):
        self.folder = project.root / "runs/report"
        self.files = self.folder / "umtbench-files"

    def page(self, name=None):
        return html.parse(self.files / f"{name}.html" if name else self.folder / "index.html").getroot()

    @staticmethod
    def words(element):
        return " ".join(" ".join(element.xpath(".//text()[not(parent::script or parent::style)]")).split())

    def text(self, name=None):
        return self.words(self.page(name))

    def tables(self, title, name=None):
        """Return each table with this title, as a list of rows that map a column's heading to its text."""
        found = []
        for figure in self.page(name).xpath("//figure[.//h4 = $title][.//table]", title=title):
            header, *rows = (list(map(self.words, row)) for row in figure.iter("tr"))
            found.append([dict(zip(header, row, strict=True)) for row in rows])
        return found

    def row(self, title, name=None):
        [[only]] = self.tables(title, name)
        return only

    def csv(self, name):
        with (self.files / f"{name}.csv").open(newline="") as stream:
            return list(csv.DictReader(stream))


@pytest.fixture
def report(project):
    return Report(project)


class _Ranges(BaseHTTPRequestHandler):
    def do_GET(self):
        server = self.server
        fault, body = server.faults.pop(0) if server.faults else None, server.files.get(self.path)
        start = int(self.headers.get("Range", "bytes=0-")[6:-1]) if server.ranges else 0
        server.requests.append((self.path, start))
        if callable(fault):
            fault(self)
            return
        if body is None or isinstance(fault, int) or start > len(body):
            self.send_error(404 if body is None else fault or 416)
            return
        self.send_response(206 if start else 200)
        if fault != "cut without a length":
            self.send_header("Content-Length", str(len(body) - start))
        if fault == "page":
            self.send_header("Content-Type", "text/html; charset=utf-8")
        self.end_headers()
        with suppress(ConnectionError):
            self.wfile.write(body[start : start + 150_000] if str(fault).startswith("cut") else body[start:])

    def log_message(self, *_):
        pass


@pytest.fixture
def web(monkeypatch):
    """A loopback server of `files`, by path.

    Each request meets the next of `faults`: a name, a status, or a function that is given the handler.
    """
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    monkeypatch.delenv("BENCH_MIRROR", raising=False)
    monkeypatch.setattr(retries, "RETRY_SECONDS", (0, 0))
    with ThreadingHTTPServer(("127.0.0.1", 0), _Ranges) as server:
        server.url = f"http://127.0.0.1:{server.server_port}"
        server.files, server.faults, server.requests, server.ranges = {}, [], [], True
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield server
        server.shutdown()
