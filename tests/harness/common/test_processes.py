from types import SimpleNamespace

import psutil
import pytest

from umtbench.common import processes
from umtbench.common.processes import resident_memory


class Process:
    """A figure that is an exception is raised when it is read."""

    def __init__(self, rss, pss):
        self.rss, self.pss = rss, pss

    def memory_info(self):
        if isinstance(self.rss, Exception):
            raise self.rss
        return SimpleNamespace(rss=self.rss)

    def memory_full_info(self):
        if isinstance(self.pss, Exception):
            raise self.pss
        return SimpleNamespace(pss=self.pss)


@pytest.fixture
def platform(monkeypatch):
    return lambda name: monkeypatch.setattr(processes, "sys", SimpleNamespace(platform=name))


def test_linux_counts_shared_pages_once_if_the_peak_may_rise(platform):
    platform("linux")
    workers = [Process(100, 60), Process(100, 70)]
    assert resident_memory(workers, peak=199) == 130
    assert resident_memory(workers, peak=200) == 200


def test_macos_is_never_asked_for_the_figure_that_can_block(platform):
    platform("darwin")
    blocks = AssertionError("this call can block")
    assert resident_memory([Process(100, blocks), Process(30, blocks)], peak=0) == 130


def test_a_process_whose_pages_are_hidden_counts_in_full(platform):
    platform("linux")
    assert resident_memory([Process(100, 60), Process(500, psutil.AccessDenied())], peak=0) == 560


@pytest.mark.parametrize("name", ["linux", "darwin"])
def test_a_process_that_has_ended_does_not_hide_the_others(platform, name):
    platform(name)
    zombie = Process(psutil.ZombieProcess(1), psutil.ZombieProcess(1))
    assert resident_memory([zombie, Process(100, 100)], peak=0) == 100
