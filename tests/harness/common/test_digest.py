"""Cached results must not outlive a change to the code that computed them."""

import grimp
import pytest

from umtbench.common import digest
from umtbench.prepare.model import PREPARING_PACKAGES
from umtbench.results.statistics import SCORING_PACKAGES


def test_a_package_that_does_not_exist_is_an_error():
    with pytest.raises(FileNotFoundError, match="no package 'moved'"):
        digest.of_own_code("common", "moved")


@pytest.mark.parametrize(
    ("package", "hashed"), [("prepare", PREPARING_PACKAGES), ("scoring", SCORING_PACKAGES)]
)
def test_the_hash_covers_every_package_that_the_code_imports(package, hashed):
    graph = grimp.build_graph("umtbench", cache_dir=None)
    modules = graph.find_upstream_modules(f"umtbench.{package}", as_package=True)
    assert {module.split(".")[1] for module in modules - {"umtbench"}} <= set(hashed)
