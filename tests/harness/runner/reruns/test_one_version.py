"""A job is one version of its system, and what it writes reaches no other job."""

import os
import random
import signal
import time

import pytest

from umtbench.runner.execution import model_copy
from umtbench.system import snapshot

IMPORT = 'sys.path.insert(0, "../common"); from helper import K'


def edit(path, content):
    """Return code for `train` that imitates a user who edits a file meanwhile. The edit is not traced."""
    return f"os.system('''echo '{content}' | env -i /usr/bin/tee {path}''')"


@pytest.mark.parametrize(
    ("name", "setting", "keys"),
    [
        ("toy/helper.py", "from helper import K", {}),
        ("toy/helper.py", "sys.path.insert(0, ROOT + '/toy'); from helper import K", {}),
        ("common/helper.py", IMPORT, {"depends": "../common"}),
        ("packages/helper/__init__.py", "from helper import K", {"depends": "helper"}),
    ],
)
def test_an_edit_during_a_run_does_not_reach_its_jobs(system, project, monkeypatch, name, setting, keys):
    monkeypatch.setenv("PYTHONPATH", str(project.root / "packages"))
    path = project.write(name, "K = 9")
    system.write(setting.replace("ROOT", repr(str(project.root))), train=edit(path, "K = 4"), **keys)
    assert system.run("seeds=2", "jobs=1") == [9, 9]
    assert system.run("seeds=2") == [4, 4]
    assert not list(project.root.glob("runs/snapshots/*/"))


@pytest.mark.parametrize("name", ["common/helper.py", "toy/helper.py"])
def test_a_job_fails_if_a_file_that_was_not_copied_changes_while_it_runs(system, project, monkeypatch, name):
    monkeypatch.setattr(snapshot, "LARGEST_COPY", 2000)
    path, once = project.write(name, "K = 9 #" + "-" * 3000), project.write("once", "")
    original = path.read_text()
    train = f"{IMPORT}\nif os.system('rm {once}') == 0:\n    {edit(path, 'K = 4')}\n    K = 4\n"
    train += "if not os.listdir(sys.argv[2]): open(sys.argv[2] + '/k', 'w').write(str(K))\n"
    train += "os.system('cp %s/k %s' % (sys.argv[2], sys.argv[1]))"
    system.write('K = int(open(sys.argv[3] + "/k").read())', train=train, resumes=True)
    assert "helper.py changed during the run" in project.run(status=1).err
    path.write_text(original)
    assert system.run() == [9]


def test_an_edit_during_a_job_is_seen_although_it_keeps_the_size_and_the_time(system, project):
    path = project.write("common/helper.py", "K = 9\n")
    os.utime(path, (1, 1))
    system.write("K = 1", train=f"{IMPORT}\n{edit(path, 'K = 4')}\nos.utime('{path}', (1, 1))")
    assert "helper.py changed during the run" in project.run(status=1).err


@pytest.mark.parametrize(("resumes", "expected"), [(None, 1), (True, 2)])
def test_training_starts_from_an_empty_model_unless_the_system_resumes(system, project, resumes, expected):
    once = project.write("once", "")
    train = f"open(sys.argv[1] + '/k', 'a').write('x'); sys.exit(os.system('rm {once}') == 0)"
    system.write('K = len(open(sys.argv[3] + "/k").read())', train=train, resumes=resumes)
    project.run(status=1)
    assert system.run() == [expected]


def test_what_translate_writes_reaches_no_training_and_no_later_call(system, project):
    places = '[sys.argv[3], sys.argv[4], ".", os.environ["TMPDIR"]]'
    setting = 'K = 1 + len(open(sys.argv[3] + "/memo").read())\n'
    setting += f'for place in {places}: open(place + "/memo", "a").write(open(sys.argv[1]).read())'
    train = 'assert not any(os.path.exists(p + "/memo") for p in [sys.argv[2], ".", os.environ["TMPDIR"]])\n'
    train += 'open(sys.argv[1] + "/memo", "w")'
    system.write(setting, train=train)
    project.bitext("side", 5)
    project.suite({"test": ["news", "side"]}, tests={"side": {"files": project.files("side")}})
    assert system.run("seeds=2", "jobs=1") == [1] * 4
    assert "translate may not write to {model}/memo" in system.messages
    memos = {path.parent.name: path.read_text() for path in project.root.rglob("memo")}
    assert memos.keys() == {"model", "translate-cache"} and memos["model"] == ""
    assert project.test[0][0] in memos["translate-cache"]


def test_a_model_s_links_do_not_lead_back_to_it_or_to_the_cache(project):
    model, cache = project.write("model/own", "own").parent, project.write("cache/shared", "shared").parent
    (model / "inner").symlink_to(model / "own")
    (model / "outer").symlink_to(cache / "shared")
    copy = model_copy.ModelCopy(model, cache, project.root / "copy")
    for name in ("inner", "outer"):
        (copy.path() / name).write_text("test source")
    assert copy.discard_changes() == ["outer", "own"]
    assert [(copy.path() / name).read_text() for name in ("inner", "outer")] == ["own", "shared"]


def test_a_large_file_of_a_model_cannot_be_written_through_its_copy(project, monkeypatch):
    monkeypatch.setattr(model_copy, "LARGEST_COPY", 2)
    weights = project.write("model/weights", "heavy")
    copied = (
        model_copy.ModelCopy(weights.parent, project.root / "cache", project.root / "copy").path() / "weights"
    )
    assert copied.is_symlink() == (os.geteuid() != 0)
    if copied.is_symlink():
        with pytest.raises(PermissionError):
            copied.write_text("test source")
    else:
        copied.write_text("test source")
    assert weights.read_text() == "heavy"


def test_a_killed_run_leaves_no_secret_and_no_working_copy(system, project, monkeypatch):
    monkeypatch.setenv("KEY", "hunter2")
    monkeypatch.setenv("TMPDIR", str(project.write("tmp/mine", "").parent))
    system.write("K = 1", train='print(os.environ["KEY"]); time.sleep(300)', secrets="KEY")
    process = project.start()
    [log] = project.wait_for(lambda: list(project.root.glob("runs/trainings/*/logs/train.log")))
    project.wait_for(lambda: "hunter2" in log.read_text())
    assert list(project.root.glob("tmp/umtbench-*"))
    process.kill()
    project.wait_for(lambda: not list(project.root.glob("tmp/umtbench-*")))
    assert log.read_text().endswith("[KEY]\n")


def test_a_system_that_writes_into_its_own_folder_is_told_and_not_run_again(system, project):
    system.write("K = 2", train='open("litter.txt", "w"); open("own.log", "w")')
    assert system.run() == [2] and "train may not write to litter.txt, so" in system.messages
    assert system.repeats_nothing() and not list(project.root.rglob("litter.txt"))


# Training uses a file of the folder, an outside module and a variable. It keeps its work in {cache} and goes
# on from {model}, so whatever a killed run leaves there is used again.
RESUMING = f"""
{IMPORT}
for folder in (sys.argv[2], sys.argv[1]):
    if not os.path.exists(folder + "/k"):
        time.sleep(0.05)
        draft = "%s/draft%s" % (folder, sys.argv[3])
        own = K + int(open("config").read()) + int(os.environ["TOY_K"])
        open(draft, "w").write(str(own) if folder == sys.argv[2] else open(sys.argv[2] + "/k").read())
        os.rename(draft, folder + "/k")
        print("kept", flush=True)
        time.sleep(0.2)
"""


@pytest.mark.parametrize("seed", range(3))
def test_random_edits_kills_and_reruns_end_with_the_scores_of_a_fresh_folder(
    system, project, monkeypatch, seed
):
    setting = f'{IMPORT}; K = 2 * int(open(sys.argv[3] + "/k").read()) + K'
    system.write(setting, train=RESUMING, resumes=True, pass_env="TOY_K")
    rng, state = random.Random(seed), {}
    setters = {
        "config": lambda value: project.write("toy/config", str(value)),
        "helper": lambda value: project.write("common/helper.py", f"K = {value}"),
        "variable": lambda value: monkeypatch.setenv("TOY_K", str(value)),
    }

    def change(name, value):
        state[name] = value
        setters[name](value)

    def flip():
        name = rng.choice(list(setters))
        change(name, 1 - state[name])
        return name

    for name in setters:
        change(name, 1)
    for _ in range(3):
        flip()
        process = project.start("seeds=2", *rng.choice([[], [], ["rerun=true"]]))
        project.wait_for(lambda log=process.log: "to run" in log.read_text())
        time.sleep(rng.uniform(0, 0.3))
        edited = flip()
        time.sleep(rng.uniform(0, 0.4))
        process.send_signal(rng.choice([signal.SIGKILL, signal.SIGHUP, signal.SIGINT]))
        process.wait()
        if rng.random() < 0.6:
            change(edited, 1 - state[edited])
        assert system.run("seeds=2") == [2 * sum(state.values()) + state["helper"]] * 2
    system.run("seeds=2", out="fresh")
    assert [row["bleu"] for row in project.rows()] == [row["bleu"] for row in project.rows("fresh")]
