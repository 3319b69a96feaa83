"""Neither a kill nor a full disk loses a finished job, or leaves half a result."""

import errno
import itertools
import json
import os
import random
import time
from contextlib import suppress

import psutil
import pytest

WORDS = "seeds=40", "system.stages=true"


def finished(project):
    """Check that every record is valid JSON, and return the outcomes of the successful jobs."""
    records = {
        path: json.loads(path.read_bytes())
        for path in project.root.glob("runs/*/**/*.json")
        if "work" not in path.parts
    }
    return {
        path: record
        for path, record in records.items()
        if path.name == "outcome.json" and not record["failure"]
    }


def scores(project, out="runs"):
    return {(row["job"], row["stage"]): (row["status"], row["bleu"], row["bli"]) for row in project.rows(out)}


def test_kills_at_twenty_random_moments(project):
    project.suite({"dictionary": "extracted"})
    project.run(*WORDS, "out=uninterrupted")
    expected, rng, before = scores(project, "uninterrupted"), random.Random(0), {}
    for kill in range(20):
        process = project.start(*WORDS)
        # A kill during Python's start would test nothing.
        moment = "protocol check" if kill < 6 else "to run"
        project.wait_for(lambda log=process.log, moment=moment: moment in log.read_text())
        time.sleep(rng.uniform(0, 0.5))
        children = psutil.Process(process.pid).children(recursive=True) if kill % 2 else []
        for victim in (process, *children):
            with suppress(psutil.NoSuchProcess):
                victim.kill()
        process.wait()
        now = finished(project)
        assert before.items() <= now.items()
        before = now
        if now:
            assert all(row == expected[key] for key, row in scores(project).items() if row[0] == "ok")
    project.run(*WORDS)
    assert before.items() <= finished(project).items()
    assert scores(project) == expected


@pytest.mark.parametrize("room", range(0, 60, 3))
def test_a_disk_that_fills_after_some_files(project, monkeypatch, room):
    project.suite({"dictionary": "extracted"})
    written, fsync = itertools.count(), os.fsync

    def until_full(file):
        if next(written) >= room:
            os.ftruncate(file, 5)
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))
        fsync(file)

    monkeypatch.setattr(os, "fsync", until_full)
    assert "No space left on device" in project.run("seeds=9", status=2).err
    before = finished(project)
    assert not list(project.root.rglob("*.part"))
    monkeypatch.setattr(os, "fsync", fsync)
    assert f"{len(before)} finished already" in project.run("seeds=9").err
    assert {(status, round(bleu), bli) for status, bleu, bli in scores(project).values()} == {
        ("ok", 100, 100)
    }
