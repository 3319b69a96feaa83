"""A small project on disk: a ciphered corpus, a suite, a toy system, and `bench` to run on them."""

import json
import logging
import random
import shutil
import signal
import subprocess
import sys
import time
from dataclasses import dataclass
from pathlib import Path

import pytest
from ruamel.yaml import YAML

from umtbench.cli import main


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

    def write(self, name, content):
        path = self.root / name
        path.parent.mkdir(parents=True, exist_ok=True)
        text = "".join(f"{line}\n" for line in content) if isinstance(content, list) else content
        path.write_bytes(text.encode() if isinstance(text, str) else text)
        return path

    def bitext(self, name, size):
        """Write NAME.fr and NAME.en, and give their pairs."""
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
        self.write("suite.yaml", json.dumps(data | keys))

    def manifest(self, folder="toy", **keys):
        """Change keys of a copy of the toy system; None drops one."""
        if not (self.root / folder).exists():
            shutil.copytree(self.root / "toy", self.root / folder)
        data = YAML(typ="safe").load(self.root / folder / "system.yaml") | keys
        self.write(f"{folder}/system.yaml", json.dumps({k: v for k, v in data.items() if v is not None}))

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
        """The message of a run that must end as bad input before anything trains."""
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

    @staticmethod
    def wait_for(condition):
        deadline = time.monotonic() + 120
        while not (result := condition()):
            assert time.monotonic() < deadline, "it never happened"
            time.sleep(0.02)
        return result


@pytest.fixture
def project(tmp_path, capfd, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("TOY_CALLS", str(tmp_path / "calls.jsonl"))
    monkeypatch.setenv("BENCH_CACHE", str(tmp_path / "cache"))
    # `main` takes over the logger and two signals, as a program may; other tests must not inherit that.
    logger = logging.getLogger("umtbench")
    for name in ("handlers", "propagate"):
        monkeypatch.setattr(logger, name, getattr(logger, name))
    handlers = {number: signal.getsignal(number) for number in (signal.SIGINT, signal.SIGTERM)}
    made = Project(tmp_path, capfd, monkeypatch)
    yield made
    for process in made.processes:
        process.kill()
        process.wait()
    for number, handler in handlers.items():
        signal.signal(number, handler)
    logger.setLevel(logging.NOTSET)
