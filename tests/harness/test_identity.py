"""Finished work is never done twice, and changed work always is."""

import shutil
import subprocess

import pytest

from umtbench.system.loader import load_system


def counts(project):
    return len(project.calls()), len(project.calls("translate"))


@pytest.fixture
def code(project, monkeypatch):
    """The toy system in a repository, with a folder and an importable package that it depends on."""
    subprocess.run(["git", "init", "-q", project.root], check=True)
    project.write(".gitignore", ["*.tmp", "/toy/weights/"])
    project.write("toy/.gitignore", ["logs/", "!keep.tmp"])
    project.write("toy/weights/model.bin", "0")
    project.write("shared/native/decoder.cpp", "int beam;")
    project.write("site/toykit/__init__.py", "raise SystemExit('the harness must not import this')")
    project.write("outside.sh", "")
    monkeypatch.syspath_prepend(project.root / "site")
    project.manifest(depends=["../shared", "toykit"], assets=["weights"], lexicon="sh ../outside.sh")
    return lambda: load_system("toy").file_digests()


@pytest.mark.parametrize(
    "name",
    ["toy/toy.py", "toy/sub/new.txt", "toy/keep.tmp", "toy/weights/model.bin", "shared/native/decoder.cpp",
     "site/toykit/native/lm.cpp", "outside.sh", "toy/prebuilt.so"],
)  # fmt: skip
def test_files_that_count(project, code, name):
    before = code()
    project.write(name, "changed")
    assert code() != before


@pytest.mark.parametrize(
    "name",
    ["toy/notes.tmp", "toy/logs/today.txt", "toy/__pycache__/toy.pyc", "toy/.git/HEAD", "toy/env/pyvenv.cfg",
     "shared/scratch.tmp", "site/toykit/_native.cpython-311-x86_64-linux-gnu.so"],
)  # fmt: skip
def test_files_that_do_not_count(project, code, name):
    before = code()
    project.write(name, "changed")
    assert code() == before


def test_a_package_counts_though_git_ignores_the_environment_that_holds_it(project, code):
    project.write("site/.gitignore", ["*"])
    before = code()
    project.write("site/toykit/decoder.py", "changed")
    assert code() != before


def test_changed_code_or_text_runs_again_and_supersedes(project, code):
    project.run()
    project.run()
    assert counts(project) == (1, 1)
    [first] = project.rows()
    project.write("shared/native/decoder.cpp", "long beam;")
    project.run()
    project.bitext("train", 150)
    project.run()
    assert counts(project) == (3, 3)
    [last] = project.rows()
    assert last["job"] != first["job"]


def test_a_changed_parameter_hides_every_old_seed_and_going_back_costs_nothing(project):
    project.run("seeds=2")
    first = project.rows()
    project.run("system.weight=-1")
    assert [row["params"]["weight"] for row in project.rows()] == [-1]
    assert project.calls()[-1]["params"]["weight"] == -1
    project.run("system.weight=1")
    assert project.rows() == first and counts(project) == (3, 3)


def test_labels_keep_settings_side_by_side_and_a_translate_parameter_never_retrains(project):
    project.run()
    project.run("system.beam=9", "label=wide")
    assert counts(project) == (1, 2)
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
    assert counts(project) == (1, 2)
    assert [(row["test"], "tok:intl" in row["bleu_signature"]) for row in project.rows()] == [
        ("news", True),
        ("side", True),
    ]


def test_suite_data_and_results_inside_the_systems_folder_are_not_its_code(project):
    for name in ("toy.py", "system.yaml"):
        shutil.move(project.root / "toy" / name, project.root)
    project.write(".gitignore", ["calls.jsonl"])
    project.run("system=.")
    project.bitext("side", 5)
    project.suite({"test": ["news", "side"]}, tests={"side": {"files": project.files("side")}})
    project.run("system=.")
    assert counts(project) == (1, 2)


def test_choosing_on_dev_then_testing_retrains_nothing(project):
    project.suite({"test": None, "dictionary": "extracted"})
    project.run("split=dev", "seeds=1")
    project.run("seeds=1")
    assert counts(project) == (1, 2)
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
    assert project.rows("moved with spaces") == first and counts(project) == (1, 1)


def test_a_system_that_writes_into_its_own_folder_is_told(project):
    project.manifest(train="touch litter.txt", translate="cp {input} {output}")
    assert "files of toy changed during the run (litter.txt)" in project.run().err
    assert "may not be the recorded code's work" in project.rows()[0]["warnings"][0]


@pytest.mark.parametrize(
    "command", ["{python} -X utf8 ../lib/a.py", "env A=1 sh ../lib/a.py", "cat --config=../lib/a.py"]
)
def test_any_file_that_a_command_names_counts(project, command):
    project.write("lib/a.py", "")
    project.manifest(lexicon=command + " " + "x" * 5000)
    before = load_system("toy").file_digests()
    project.write("lib/a.py", "changed")
    assert load_system("toy").file_digests() != before


@pytest.mark.parametrize("step", ["train", "translate"])
def test_work_done_while_the_code_was_edited_is_repeated_even_if_the_edit_is_undone(project, step):
    edit = "test -e ../once || { touch ../once; echo >> toy.py; touch $1/spoilt $CACHE/spoilt; }"
    scripts = {"train": ":", "translate": "cp $2 $3"}
    scripts[step] = f"CACHE={'$2' if step == 'train' else '$1'}; {edit}; {scripts[step]}"
    project.manifest(
        train=["sh", "-c", scripts["train"], "-", "{model}", "{cache}"],
        translate=["sh", "-c", scripts["translate"], "-", "{scratch}", "{input}", "{output}"],
    )
    original = (project.root / "toy/toy.py").read_bytes()
    project.run()
    assert project.rows()[0]["warnings"]
    project.write("toy/toy.py", original)
    assert "0 finished already" in project.run().err
    assert not project.rows()[0]["warnings"] and not list(project.root.rglob("spoilt"))


def test_an_edit_takes_the_cache_from_no_running_job_and_spoils_what_they_make_of_it(project):
    script = """
    test -e ../once && exit
    if [ $1 = 1 ]; then
      until [ -e $2/spoilt ]; do sleep 0.02; done
      touch edit
    else
      touch $2/spoilt
      until ls ../runs/trainings/*/training.json; do sleep 0.02; done
      rm edit && touch ../once && test -e $2/spoilt
    fi
    """
    project.manifest(
        train=["sh", "-c", script, "-", "{seed}", "{cache}"], translate=["cp", "{input}", "{output}"]
    )
    project.run("seeds=2", "jobs=2", "timeout=60")
    assert [(row["status"], bool(row["warnings"])) for row in project.rows()] == [("ok", True)] * 2
    assert "0 finished already" in project.run("seeds=2", "jobs=2").err
    assert [row["warnings"] for row in project.rows()] == [[], []]
    assert not list(project.root.rglob("spoilt"))


def test_a_lexicon_rerun_never_hides_a_failed_full_run(project):
    project.suite({"dictionary": "extracted"})
    project.run("seeds=2", "system.fault=exit-seed-2", status=1)
    project.run("system.fault=exit-seed-2", status=1)
    assert [(row["until"], row["status"]) for row in project.rows(seed=2)] == [("end", "failed")]
