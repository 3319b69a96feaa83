"""The neural systems through the harness."""

import json
import re
import shutil

import pytest

QUICK_SMT = ["system.mert_iterations=1", "system.tuning_rounds=1", "system.refinement_rounds=1"]
QUICK_NMT = ["system.neural_iterations=2", "system.neural_transition=2", "system.network_layers=1"]
NEEDS_FAIRSEQ = pytest.mark.skipif(not shutil.which("fairseq-train"), reason="fairseq-train is not on PATH")


@pytest.fixture
def suite(workspace, language, cipher):
    def write(condition, size=300):
        parts = {"train": language[40:size], "dev": language[20:40], "test": language[:20]}
        texts = {name: (cipher(lines), lines) for name, lines in parts.items()}
        workspace.suite(condition, **texts, cell_keys={"part": "all"})

    return write


@pytest.mark.neural
@pytest.mark.parametrize("steps", [[], ["system.refinement_joint=true"]], ids=["2018", "2019"])
def test_turning_the_neural_stage_on_reuses_the_smt_stages(workspace, suite, steps):
    suite("parallel")
    before = workspace.run("artetxe", *QUICK_SMT, *steps)
    workspace.bench("report")
    assert "system.neural=true turns it on" in (workspace.folder / "runs/report/index.html").read_text()

    after = workspace.run(
        "artetxe", *QUICK_SMT, *steps, *QUICK_NMT, "system.neural=true", "system.beam_size=1"
    )
    assert [row["stage"] for row in after[len(before) :]] == ["neural-1", "neural-2", "neural"]
    assert [row["output"] for row in after[: len(before)]] == [row["output"] for row in before]
    assert (after[-1]["final"], after[-1]["stats"]["updates"] > 0) == (True, True)
    notes = str(after[-1]["stats"]["notes"])
    assert "finished earlier" in notes
    assert "turns it on" not in notes
    logs = [log.read_text() for log in workspace.folder.glob("runs/trainings/*/logs/train.log")]
    assert sorted(("source_embeddings" in log, "iteration 2:" in log) for log in logs) == [(0, 1), (1, 0)]


@pytest.mark.parametrize(
    "system",
    [
        pytest.param("transformer", marks=pytest.mark.neural),
        pytest.param("fairseq", marks=[pytest.mark.fairseq, NEEDS_FAIRSEQ]),
    ],
)
def test_a_supervised_transformer_passes_every_check_and_learns(workspace, system):
    assert workspace.checks_not_passed(system, "out=kept") == {"lexicon": "skip"}
    [out] = workspace.folder.glob("kept/*/again/runs")
    best, ensemble = json.loads(workspace.bench("results", f"out={out}", "format=json"))
    assert (best["stage"], ensemble["stage"], ensemble["stats"]["updates"]) == ("best", "ensemble", 300)
    assert ensemble["bleu"] > 30


@pytest.mark.neural
def test_unmt_passes_every_check_and_learns(workspace):
    assert workspace.checks_not_passed("unmt", "out=kept") == {"lexicon": "skip"}
    [out] = workspace.folder.glob("kept/*/again/runs")
    last, chosen = json.loads(workspace.bench("results", f"out={out}", "format=json"))
    assert (last["stage"], chosen["stage"], chosen["stats"]["chosen_iteration"]) == (
        "iteration-160",
        "chosen",
        160,
    )
    assert chosen["bleu"] > 20


@pytest.mark.neural
def test_unmt_trains_on_translations_that_only_its_lexicon_has(workspace, language):
    """The lexicon translates a word in capitals into capitals. No text has that form."""
    source = [re.sub(r"\b[ab]\w+", lambda word: f"{word[0].upper()}X", line) for line in language[:600]]
    texts = {"train": (source[20:], language[20:600]), "test": (source[:20], language[:20])}
    workspace.suite("parallel", **texts, cell_keys={"part": "all"})
    rows = workspace.run("unmt", "preset=check", "system.schedule_iterations=4", "baselines=false")
    assert [row["stage"] for row in rows] == ["iteration-4", "chosen"]


@pytest.mark.neural
def test_unmt_runs_as_xlm_in_miniature(workspace, suite):
    suite("parallel")
    sizes = {
        "network_layers": 1,
        "network_width": 16,
        "network_hidden": 16,
        "subword_merges": 50,
        "beam_size": 1,
    }
    sizes |= {"update_batches": 2, "masking_updates": 3, "schedule_iterations": 2, "schedule_checkpoints": 1}
    rows = workspace.run("unmt", "preset=paper", *(f"system.{name}={size}" for name, size in sizes.items()))
    assert [row["stage"] for row in rows] == ["iteration-2", "chosen"]
    assert (rows[-1]["stats"]["masking_updates"], rows[-1]["stats"]["updates"]) == (3, 8)


@pytest.mark.parametrize(
    ("system", "condition", "keys"),
    [("artetxe", "parallel", ["system.neural=true"]), ("transformer", "supervised", [])],
)
def test_without_torch_the_run_is_refused_with_the_install_command(
    workspace, suite, monkeypatch, system, condition, keys
):
    suite(condition)
    workspace.write("sitecustomize.py", ["import sys", "sys.modules['torch'] = None"])
    monkeypatch.setenv("PYTHONPATH", str(workspace.folder))
    assert " -m pip install torch==" in workspace.refusal(system, *keys)


@pytest.mark.neural
def test_a_width_that_the_heads_do_not_divide_is_refused_before_any_training(workspace, suite):
    suite("parallel")
    message = workspace.refusal("artetxe", "system.neural=true", "system.network_heads=3")
    assert message.endswith("network_width=128 must be even, and a multiple of network_heads=3")


def test_without_fairseq_the_message_says_how_to_get_it(workspace, suite, monkeypatch):
    suite("supervised")
    monkeypatch.setenv("PATH", str(workspace.folder))
    assert "micromamba create" in workspace.refusal("fairseq")


def test_the_2019_preset_uses_round_trip_tuning_and_joint_refinement(workspace, language, cipher):
    def sides(lines):
        """A third of the words are shared: on so little text, the unsupervised seed often fails."""
        return [" ".join(w if w < "e" else cipher([w])[0] for w in line.split()) for line in lines], lines

    texts = {"train": sides(language[100:1100]), "test": sides(language[:50])}
    workspace.suite("parallel", **texts, cell_keys={"part": "all"})
    sizes = {
        "embedding_dimensions": 32,
        "embedding_epochs": 20,
        "embedding_bigrams": 0,
        "embedding_trigrams": 0,
    }
    sizes |= {
        "mapping_patience": 3,
        "tuning_held_out": 20,
        "mert_n_best": 10,
        "mert_restarts": 1,
        "tuning_rounds": 1,
    }
    sizes |= {
        "training_search_pop_limit": 20,
        "search_pop_limit": 50,
        "refinement_rounds": 2,
        "neural": "false",
    }
    rows = workspace.run("artetxe", "preset=2019", *(f"system.{name}={size}" for name, size in sizes.items()))
    assert (rows[-1]["preset"], rows[-1]["stage"]) == ("2019", "back-translation-2")
    assert rows[-1]["bleu"] > 90
    [log] = workspace.folder.glob("runs/trainings/*/logs/train.log")
    assert "round trips: objective" in log.read_text()
    assert [name for name in rows[-1]["stats"] if name.startswith("seconds_tuning_")] == ["seconds_tuning_1"]
