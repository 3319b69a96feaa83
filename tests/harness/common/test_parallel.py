import os
import sys

import pytest

from umtbench.common import parallel
from umtbench.common.errors import InputError
from umtbench.common.parallel import parallel_map

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="only Linux forks")


@pytest.fixture(autouse=True)
def _three_processes_at_once(monkeypatch):
    monkeypatch.setattr(parallel, "_SECONDS_ALONE", 0)
    monkeypatch.setattr(parallel, "available_cores", lambda: 3)


@pytest.mark.parametrize("count", [0, 2, 7])
def test_results_keep_their_order_and_their_shared_objects(count):
    shared = object()
    results = parallel_map(lambda n: (n, shared, os.getpid()), range(count), [shared])
    assert [result[:2] for result in results] == [(n, shared) for n in range(count)]
    assert len({result[2] for result in results}) == min(3, count)


def test_an_error_in_another_process_is_raised_in_this_one():
    def refuse(n):
        if n == 1:
            raise InputError("not one")

    with pytest.raises(InputError, match="not one"):
        parallel_map(refuse, range(3))


def test_the_work_of_a_process_that_dies_is_done_again():
    parent = os.getpid()
    assert parallel_map(lambda n: n if os.getpid() == parent else os._exit(9), range(4)) == [0, 1, 2, 3]
