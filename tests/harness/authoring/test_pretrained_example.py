"""examples/flan-t5, set up and run by the commands of its README."""

import shutil

import pytest

from umtbench.api import load_results


@pytest.mark.pretrained
def test_flan_t5_translates_the_smoke_suite_on_its_own_track(tmp_path, checkout, documented, shell):
    folder = tmp_path / "flan-t5"
    mine = shutil.ignore_patterns(".venv", "weights", "runs")
    shutil.copytree(checkout / "examples/flan-t5", folder, ignore=mine)
    # Compiling every module of torch and transformers would take longer than all the rest.
    shell(documented("examples/flan-t5/README.md"), folder, PIP_NO_COMPILE="0")
    shell("bench run suite=smoke system=copy baselines=false", folder)

    rows = load_results(folder / "runs")
    assert {(row.system, row.status, row.track) for row in rows} == {
        ("flan-t5-small", "ok", "unsupervised, pretrained on parallel or unknown text"),
        ("copy", "ok", "unsupervised"),
    }
    pretrained = [row for row in rows if row.system != "copy"]
    assert [row.condition for row in pretrained] == ["parallel", "disjoint"]
    assert all(row.bleu > row.floor_bleu for row in pretrained)
