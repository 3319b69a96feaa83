"""Bundled systems in their images, on the smoke suite. test_cluster.py runs all of it, with artetxe."""

import pytest

from umtbench.api import RunSettings, load_results, run_suite

pytestmark = [pytest.mark.containers, pytest.mark.usefixtures("engine")]


def smoke(out, system, condition, runtime="docker", **params):
    keys = {"cells": f"*/{condition}/*", "seeds": 1, "baselines": False, "runtime": runtime}
    run_suite(RunSettings(suite="smoke", system=system, out=out, params=params, **keys))
    rows = load_results(out)
    assert {(row.status, row.runtime) for row in rows} == {("ok", runtime)}
    return rows


def test_pbsmt_uses_the_lmplz_of_the_base_and_scores_as_with_its_own_estimator(tmp_path):
    ours, theirs = (
        smoke(tmp_path / name, "pbsmt", "supervised", lm_estimator=name, lm_memory_mb=200, mert_iterations=0)[
            -1
        ]
        for name in ("builtin", "lmplz")
    )
    assert (ours.stats["lm_estimator"], theirs.stats["lm_estimator"]) == ("builtin", "lmplz")
    assert theirs.bleu > theirs.floor_bleu
    assert theirs.bleu == pytest.approx(ours.bleu, abs=0.2)


@pytest.mark.parametrize(
    ("system", "condition", "params"),
    [("copy", "disjoint", {}), ("pbsmt", "supervised", {"mert_iterations": 1})],
)
def test_a_system_gives_the_same_output_in_and_out_of_its_container(tmp_path, system, condition, params):
    def outputs(runtime):
        rows = smoke(tmp_path / runtime, system, condition, runtime, **params)
        return [(tmp_path / runtime / row.output).read_bytes() for row in rows]

    inside = outputs("docker")
    assert inside[-1].count(b"\n") == 200
    assert inside == outputs("local")
