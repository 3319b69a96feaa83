"""A training that is stopped, and started again on the same folder, ends as an unbroken one."""

import json
import runpy
import shutil
from pathlib import Path

import pytest
from ruamel.yaml import YAML

from umtbench.locations import SYSTEMS
from umtkit.contract.job import Job
from umtkit.contract.model import ModelWriter
from umtkit.stats import Stats, collecting


class Killed(BaseException):
    pass


def trainer(system, workspace, texts, **params):
    manifest = YAML(typ="safe").load(SYSTEMS / system / "system.yaml")
    params = manifest["params"] | manifest.get("presets", {}).get("small", {}) | params
    for name, lines in (texts | {"params": [json.dumps(params)]}).items():
        workspace.write(name, lines)
    paths = {name: workspace.folder / name for name in (*texts, "params")}
    command = runpy.run_path(SYSTEMS / system / f"{system}.py")["train"]

    def train(name):
        model = workspace.folder / name
        job = Job(model, paths, "xx", "yy", 1, 1, "cpu", "", "end", Stats())
        with collecting(job.stats):
            command(job)
        files = {str(p.relative_to(model)): p.read_bytes() for p in model.rglob("*") if p.is_file()}
        figures = {name: "seconds" in name or value for name, value in job.stats.figures.items()}
        return files, figures, job.stats.notes

    return train


@pytest.mark.parametrize("system", ["cooc", "pbsmt"])
def test_a_stop_after_any_step_changes_nothing_and_repeats_no_step(
    workspace, language, cipher, monkeypatch, system
):
    if system == "cooc":
        # Capitals in the source alone make the matching and the induction add forms to the vocabulary.
        source = [line.replace(" a", " A").replace(" b", " B") for line in language[:200]]
        train = trainer(
            system, workspace, {"src": cipher(source), "trg": language[200:400]}, refinement_rounds=2
        )
        steps = ["matching", "source_lm", "target_lm", "induction", "refinement_1", "refinement_2"]
    else:
        texts = {"src": cipher(language[:100]), "trg": language[:100], "mono_trg": language[:300]}
        texts |= {"dev_src": cipher(language[300:320]), "dev_trg": language[300:320]}
        train = trainer(system, workspace, texts, mert_iterations=1)
        steps = ["target_lm", "phrase_table"]
    unbroken = train("unbroken")

    step, computed = ModelWriter.step, []

    def stop_after_new_work(self, name, *args):
        new = not self.workspace(name).exists()
        result = step(self, name, *args)
        if new:
            computed.append(name)
            raise Killed
        return result

    monkeypatch.setattr(ModelWriter, "step", stop_after_new_work)
    for _ in steps:
        with pytest.raises(Killed):
            train("broken")
    assert train("broken") == unbroken
    assert computed == steps


def test_a_kill_while_the_checkpoints_are_removed_leaves_no_part_of_one(
    workspace, language, cipher, monkeypatch
):
    texts = {"src": cipher(language[:100]), "trg": language[:100], "mono_trg": language[:100]}
    train = trainer("pbsmt", workspace, texts, mert_iterations=0)
    unbroken, rmtree = train("unbroken"), shutil.rmtree

    def remove_one_array(folder, **keys):
        for array in Path(folder).glob("**/phrase_table/*.npy"):
            array.unlink()
            raise Killed
        rmtree(folder, **keys)

    with monkeypatch.context() as patch, pytest.raises(Killed):
        patch.setattr(shutil, "rmtree", remove_one_array)
        train("broken")
    assert train("broken") == unbroken
