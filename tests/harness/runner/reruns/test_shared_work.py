"""A command runs once for all the jobs that give it the same input."""

import os

import pytest

from umtbench.runner.reuse import model_content

TRAIN = "{python} -S asking.py train {params} {model} {cache} 0 {src} {trg}"
TRANSLATE = "{python} -S asking.py translate {params} {model} {cache} {input} {output} {stats}"
LINES = 12


def counts(project):
    return [len(project.calls(command)) for command in ("train", "translate", "request")]


def test_one_translation_serves_every_seed_and_cell_at_once_and_later(asking):
    asking.suite({}, {"condition": "parallel"})
    asking.run("seeds=2", "jobs=2", "system.pause=0.3")
    asking.run("seeds=3", "system.pause=0.3")
    assert counts(asking) == [6, 1, LINES]
    first, *others = asking.rows()
    assert (first["same_run_as"], first["requests"], first["input_tokens"]) == (None, LINES, 100 * LINES)
    assert [(row["same_run_as"], row["input_tokens"]) for row in others] == [(first["job"], 0)] * 5
    assert all(row["bleu"] == pytest.approx(100) for row in others)
    assert len({row["log"] for row in others}) == 5
    assert all((asking.root / "runs" / row["log"]).is_file() for row in others)
    assert not any("answers" in call["cache"] for call in asking.calls())


@pytest.mark.parametrize("setting", ["taught", "samples"])
def test_models_that_differ_share_nothing(asking, setting):
    asking.suite({}, {"condition": "parallel"})
    asking.run("seeds=2", f"system.{setting}=true")
    assert counts(asking) == [4, 2, 2 * LINES]


def test_only_the_command_that_takes_the_seed_runs_for_each_and_with_its_own_cache(asking):
    asking.manifest(train=TRAIN, translate=TRANSLATE + " {seed}")
    asking.run("seeds=2")
    assert counts(asking) == [1, 2, 2 * LINES]
    assert sorted(call["seed"] for call in asking.calls("translate")) == ["1", "2"]


def test_answers_outlast_a_failure_and_a_cleaning_but_not_a_rerun_or_an_edit(asking):
    asking.run("system.stop_after=9", status=1)
    assert asking.bench("clean", "superseded=true", "models=true", "caches=true").status == 0
    asking.run()
    assert counts(asking) == [1, 2, LINES]
    asking.run("rerun=true")
    assert counts(asking) == [2, 3, 2 * LINES]
    asking.write("toy/prompt.txt", "new")
    asking.run()
    assert counts(asking) == [3, 4, 3 * LINES]
    assert asking.bench("remove", "system=asking", "superseded=true").status == 0
    assert not list(asking.root.glob("runs/**/answers"))


def test_a_preflight_is_told_when_a_job_is_about_to_start(asking):
    record = "import os, sys; open(os.environ['TOY_CALLS'] + '.preflight', 'a').write(sys.argv[1] + ' ')"
    asking.manifest(preflight=["{python}", "-S", "-c", record, "{starting}"])
    asking.run()
    asking.run()
    assert (asking.root / "calls.jsonl.preflight").read_text().split() == ["false", "true", "false"]


def test_a_result_with_the_network_is_not_passed_off_as_one_without(asking):
    asking.manifest(network=True)
    asking.run()
    assert asking.rows()[0]["network"]
    asking.manifest(network=None)
    assert "`network` in system.yaml changed" in asking.run().err
    assert counts(asking) == [2, 2, 2 * LINES]


def test_a_model_is_known_by_its_own_files_alone(project, monkeypatch):
    def model(name, content="a", file="table"):
        folder = project.write(f"{name}/{file}", content).parent
        (folder / "link").symlink_to(folder / file)
        return folder

    first, same, *others = model("1"), model("2"), model("3", "b"), model("4", file="other")
    hashes = list(map(model_content.content_hash, [first, *others]))
    assert model_content.content_hash(same) == hashes[0] and len(set(hashes) - {None}) == 3
    (first / "outside").symlink_to(project.root / "suite.yaml")
    os.mkfifo(same / "pipe")
    assert model_content.content_hash(first) is model_content.content_hash(same) is None
    monkeypatch.setattr(model_content, "LARGEST_MODEL", 0)
    assert model_content.content_hash(others[0]) is None
