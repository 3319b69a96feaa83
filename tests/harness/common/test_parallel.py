import os
import sys
import time

import pytest

from umtbench.common import parallel
from umtbench.common.errors import InputError
from umtbench.common.parallel import background_map, parallel_map

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="only Linux forks")


@pytest.fixture(autouse=True)
def _three_processes_at_once(monkeypatch):
    monkeypatch.setattr(parallel, "_SECONDS_ALONE", 0)
    monkeypatch.setattr(parallel, "available_cores", lambda: 3)


def wait_for_files(folder, count):
    deadline = time.monotonic() + 30
    while len(list(folder.iterdir())) < count:
        assert time.monotonic() < deadline
        time.sleep(0.005)


@pytest.mark.parametrize("count", [0, 1, 2, 7])
def test_results_keep_their_order_and_their_shared_objects(count, tmp_path):
    def work(n):
        (tmp_path / str(os.getpid())).touch()
        wait_for_files(tmp_path, min(3, count))
        return n, shared, os.getpid()

    shared = object()
    results = parallel_map(work, range(count), [shared])
    assert [result[:2] for result in results] == [(n, shared) for n in range(count)]
    assert len({result[2] for result in results}) == min(3, count)


def test_other_processes_take_the_items_while_this_one_is_busy(tmp_path):
    def work(n):
        (tmp_path / str(n)).touch(exist_ok=False)
        return os.getpid()

    with background_map(work, range(7)) as finish:
        wait_for_files(tmp_path, 7)
        assert os.getpid() not in finish()


def test_an_error_in_another_process_is_raised_in_this_one(tmp_path):
    def refuse(n):
        (tmp_path / str(n)).touch()
        if n == 1:
            raise InputError("not one")

    with background_map(refuse, range(3)) as finish:
        wait_for_files(tmp_path, 3)
        with pytest.raises(InputError, match="not one"):
            finish()


def test_the_work_of_a_process_that_dies_is_done_again(tmp_path):
    def work(n):
        (tmp_path / str(n)).touch()
        return n if os.getpid() == parent else os._exit(9)

    parent = os.getpid()
    with background_map(work, range(4)) as finish:
        wait_for_files(tmp_path, 2)
        assert finish() == [0, 1, 2, 3]


@pytest.mark.parametrize(("module", "name"), [(os, "fork"), (parallel.tempfile, "TemporaryFile")])
def test_without_another_process_or_a_temporary_file_this_one_does_it_all(monkeypatch, module, name):
    def refuse():
        raise OSError

    monkeypatch.setattr(module, name, refuse)
    assert parallel_map(lambda n: (n, os.getpid()), range(3)) == [(n, os.getpid()) for n in range(3)]


def test_short_work_does_not_wait_for_the_other_processes(monkeypatch):
    monkeypatch.setattr(parallel, "_SECONDS_ALONE", 3600)
    assert parallel_map(lambda n: os.getpid(), range(5)) == [os.getpid()] * 5
