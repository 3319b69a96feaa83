"""A training that is stopped, and started again on the same folder, gives the same model."""

import json
import runpy
import shutil
import tempfile
from pathlib import Path

import pytest
from ruamel.yaml import YAML

from umtbench.common.locations import SYSTEMS
from umtkit import files
from umtkit.contract import checkpoints
from umtkit.contract.job import JobArguments
from umtkit.stats import JobStats, collecting


class Killed(BaseException):
    pass


def trainer(system, workspace, texts, **params):
    manifest = YAML(typ="safe").load(SYSTEMS / system / "system.yaml")
    params = manifest["params"] | manifest.get("presets", {}).get("small", {}) | params
    for name, lines in (texts | {"params": [json.dumps(params)]}).items():
        workspace.write(name, lines)
    paths = {name: workspace.folder / name for name in (*texts, "params")}
    [script] = (SYSTEMS / system).glob("*.py")
    command = runpy.run_path(script)["train"]

    def train(name):
        model = workspace.folder / name
        scratch = {"scratch": Path(tempfile.mkdtemp(dir=workspace.folder))}
        job = JobArguments(model, paths | scratch, "xx", "yy", 1, 1, "cpu", "", "end", JobStats())
        with collecting(job.stats):
            command(job)
        stored = {str(p.relative_to(model)): p.read_bytes() for p in model.rglob("*") if p.is_file()}
        figures = {name: None if "seconds" in name else value for name, value in job.stats.figures.items()}
        return stored, figures, job.stats.notes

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
        steps = ["match_stems", "match_words", "induce_lexicon", *["_estimate"] * 2]
        steps += ["induce_phrase_tables", *["_refinement_round"] * 2]
    else:
        texts = {"src": cipher(language[:100]), "trg": language[:100], "mono_trg": language[:300]}
        texts |= {"dev_src": cipher(language[300:320]), "dev_trg": language[300:320]}
        train = trainer(system, workspace, texts, mert_iterations=1)
        steps = ["_estimate", "word_alignment", "phrase_extraction"]
    uninterrupted = train("uninterrupted")

    save, computed = checkpoints._save, []

    def save_and_stop(checkpoint, *args, **kwargs):
        save(checkpoint, *args, **kwargs)
        computed.append(checkpoint.name.partition("-")[0])
        raise Killed

    monkeypatch.setattr(checkpoints, "_save", save_and_stop)
    for _ in steps:
        with pytest.raises(Killed):
            train("interrupted")
    assert train("interrupted") == uninterrupted
    assert computed == steps


def test_a_kill_while_the_checkpoints_are_removed_leaves_no_part_of_one(
    workspace, language, cipher, monkeypatch
):
    texts = {"src": cipher(language[:100]), "trg": language[:100], "mono_trg": language[:100]}
    train = trainer("pbsmt", workspace, texts, mert_iterations=0)
    uninterrupted, rmtree = train("uninterrupted"), shutil.rmtree

    def remove_one_array(folder, **keys):
        for array in Path(folder).glob("**/phrase_extraction-*/result/*.npy"):
            array.unlink()
            raise Killed
        rmtree(folder, **keys)

    with monkeypatch.context() as patch, pytest.raises(Killed):
        patch.setattr(shutil, "rmtree", remove_one_array)
        # Debian's Python keeps its own reference to that function.
        patch.setattr(tempfile, "_rmtree", remove_one_array, raising=False)
        train("interrupted")
    assert train("interrupted") == uninterrupted


@pytest.mark.neural
@pytest.mark.parametrize(("start", "updates"), [("lexicon", 10), ("masked", 13)])
def test_unmt_resumes_from_its_last_checkpoint(workspace, language, cipher, monkeypatch, start, updates):
    from umtkit.neural.trainer import Trainer

    sizes = {"network_layers": 1, "network_width": 16, "subword_merges": 200, "update_batch_tokens": 100}
    sizes |= {
        "masking_updates": 3,
        "masking_batch_tokens": 100,
        "schedule_iterations": 4,
        "schedule_checkpoints": 2,
    }
    texts = {"src": cipher(language[:100]), "trg": language[100:200]}
    train = trainer("unmt", workspace, texts, start=start, **sizes)
    uninterrupted, update, calls = train("uninterrupted"), Trainer.update, []

    def stop_once(*arguments):
        calls.append(None)
        if len(calls) == updates - 2:
            raise Killed
        return update(*arguments)

    monkeypatch.setattr(Trainer, "update", stop_once)
    with pytest.raises(Killed):
        train("interrupted")
    assert train("interrupted") == uninterrupted
    assert len(calls) == updates + 2  # One update is repeated, and one was stopped.


@pytest.mark.fairseq
@pytest.mark.skipif(not shutil.which("fairseq-train"), reason="fairseq-train is not on PATH")
@pytest.mark.parametrize("updates", [0, 5], ids=["until patience ends", "until the last update"])
def test_fairseq_resumes_to_the_same_epochs_though_its_last_checkpoint_is_truncated(
    workspace, language, cipher, monkeypatch, updates
):
    monkeypatch.setenv("TORCH_FORCE_NO_WEIGHTS_ONLY_LOAD", "1")  # As its manifest does.
    monkeypatch.setenv("OMP_NUM_THREADS", "1")
    # The dev set's sides do not match, so its loss soon stops improving.
    texts = {"src": cipher(language[:60]), "trg": language[:60]}
    texts |= {"dev_src": cipher(language[60:80]), "dev_trg": [line.upper() for line in language[80:100]]}
    sizes = {"network_layers": 1, "update_warmup": 1, "update_batch_tokens": 256, "update_batches": 2}
    train = trainer("fairseq", workspace, texts, stop_patience=2, stop_updates=updates, **sizes)
    uninterrupted, figures, _ = train("uninterrupted")

    write_json, stops = files.write_json, []

    def stop_twice(path, value):
        write_json(path, value)
        late = path.name == "epochs.json" and len(value) == figures["epochs"] and not stops
        if late or (path.name == "stages.json" and len(stops) == 1):
            stops.append(path)
            raise Killed

    monkeypatch.setattr(files, "write_json", stop_twice)
    with pytest.raises(Killed):
        train("interrupted")
    (workspace.folder / "interrupted/checkpoints/fairseq/checkpoint_last.pt").write_bytes(b"cut short")
    with pytest.raises(Killed):
        train("interrupted")
    resumed, resumed_figures, _ = train("interrupted")
    assert (resumed["model.json"], resumed_figures) == (uninterrupted["model.json"], figures)
