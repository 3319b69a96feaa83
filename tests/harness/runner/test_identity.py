"""Finished work is never done twice, and changed work always is."""

import shutil


def call_counts(project):
    """Return how often `train` and `translate` have run."""
    return len(project.calls()), len(project.calls("translate"))


def test_changed_code_or_text_runs_again_and_supersedes(project):
    project.write("shared/native/decoder.cpp", "int beam;")
    project.manifest(depends=["../shared"])
    project.run()
    project.run()
    assert call_counts(project) == (1, 1)
    [first] = project.rows()
    project.write("shared/native/decoder.cpp", "long beam;")
    project.run()
    project.bitext("train", 150)
    project.run()
    assert call_counts(project) == (3, 2)  # The new text gave the same model.
    [last] = project.rows()
    assert last["job"] != first["job"]


def test_a_changed_parameter_hides_every_old_seed_and_going_back_costs_nothing(project):
    project.run("seeds=2")
    first = project.rows()
    project.run("system.weight=-1")
    assert [row["params"]["weight"] for row in project.rows()] == [-1]
    assert project.calls()[-1]["params"]["weight"] == -1
    project.run("system.weight=1")
    assert project.rows() == first and call_counts(project) == (3, 3)


def test_labels_keep_settings_side_by_side_and_a_translate_parameter_never_retrains(project):
    project.run()
    project.run("system.beam=9", "label=wide")
    assert call_counts(project) == (1, 2)
    assert [(row["label"], row["params"]["beam"]) for row in project.rows()] == [(None, 5), ("wide", 9)]
    assert "beam" not in project.calls()[0]["params"]
    assert project.calls("translate")[1]["params"]["beam"] == 9


def test_a_new_test_a_new_tokeniser_or_a_description_retrains_nothing(project):
    project.run()
    project.bitext("side", 5)
    project.manifest(description="Other words.")
    project.suite(
        {"test": ["news", "side"], "tokenize": "intl"}, tests={"side": {"files": project.files("side")}}
    )
    project.run()
    assert call_counts(project) == (1, 2)
    assert [(row["test"], "tok:intl" in row["bleu_signature"]) for row in project.rows()] == [
        ("news", True),
        ("side", True),
    ]


def test_suite_data_and_results_inside_the_systems_folder_are_not_its_code(project):
    for name in ("toy.py", "system.yaml"):
        shutil.move(project.root / "toy" / name, project.root)
    project.manifest(".", exclude="calls.jsonl")
    project.run("system=.")
    project.bitext("side", 5)
    project.suite({"test": ["news", "side"]}, tests={"side": {"files": project.files("side")}})
    project.run("system=.")
    assert call_counts(project) == (1, 2)


def test_choosing_on_dev_then_testing_retrains_nothing(project):
    project.suite({"test": None, "dictionary": "extracted"})
    project.run("split=dev", "seeds=1")
    project.run("seeds=1")
    assert call_counts(project) == (1, 2)
    assert [(row["split"], row["test"]) for row in project.rows()] == [("test", "parl"), ("dev", "parl-dev")]
    for command in ("translate", "lexicon"):
        dev, test = project.calls(command)
        assert not set(dev["input"]) & set(test["input"])


def test_full_seeds_keep_seed_one_and_supersede_lexicon_reruns(project):
    project.suite({"dictionary": "extracted"})
    project.run()
    project.run("seeds=3")
    project.run()
    trained = sorted((call["seed"], call["until"]) for call in project.calls())
    assert trained == [(1, "end"), (2, "end"), (2, "lexicon"), (3, "end"), (3, "lexicon")]
    assert [(row["seed"], row["until"]) for row in project.rows()] == [(1, "end"), (2, "end"), (3, "end")]


def test_results_and_the_system_can_move(project):
    project.run()
    first = project.rows()
    shutil.move(project.root / "runs", project.root / "moved with spaces")
    shutil.move(project.root / "toy", project.root / "elsewhere")
    project.run("out=moved with spaces", "system=elsewhere")
    assert project.rows("moved with spaces") == first and call_counts(project) == (1, 1)


def test_a_lexicon_rerun_never_hides_a_failed_full_run(project):
    project.suite({"dictionary": "extracted"})
    project.run("seeds=2", "system.fault=exit-seed-2", status=1)
    project.run("system.fault=exit-seed-2", status=1)
    assert [(row["until"], row["status"]) for row in project.rows(seed=2)] == [("end", "failed")]
