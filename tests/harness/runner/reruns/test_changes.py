"""A changed system always runs again, and the run says why. An unchanged one never does."""

import os
import shutil
import sqlite3
import subprocess
import sys
import venv
from contextlib import closing

import pytest

from umtbench.common import digest, file_hashes
from umtbench.system import snapshot

READ = 'K = int(open("{}").read())'
HELPER = 'sys.path.insert(0, "../common"); from helper import K'


def assert_edit_is_noticed(system, name, content="{}", *, shown=None):
    """Change K from 9 to 4 in a file, keeping its size and its time, and check that the job runs again."""
    path = system.project.write(name, content.format(9))
    assert system.run() == [9] and system.repeats_nothing()
    before = path.stat()
    path.write_text(content.format(4))
    os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))
    assert system.run() == [4]
    assert f"toy runs 1 job again: {shown or os.path.relpath(name, 'toy')} changed" in system.messages


@pytest.fixture(autouse=True)
def bytecode(monkeypatch):
    monkeypatch.delenv("PYTHONDONTWRITEBYTECODE", raising=False)


@pytest.mark.parametrize("name", ["config.json", "checkpoints/best/k", "target/k", ".hf_cache/k"])
def test_a_file_that_git_ignores(system, project, name):
    project.write(".git/info/exclude", ["*.json"])
    project.write("toy/.gitignore", ["checkpoints/", "target/", ".*"])
    project.write("toy/target/CACHEDIR.TAG", "")
    system.write(READ.format(name))
    assert_edit_is_noticed(system, f"toy/{name}")


@pytest.mark.parametrize(
    ("keys", "name"),
    [
        ({"depends": "../lib"}, "../lib/k"),
        ({"assets": "../lib"}, "../lib/k"),
        ({"assets": "k.log"}, "k.log"),
        ({"lexicon": "true ../lib"}, "../lib/k"),
        ({"lexicon": "true --config=../lib/k " + "x" * 5000}, "../lib/k"),
        ({"lexicon": "true k.log"}, "k.log"),
    ],
)
def test_a_file_that_the_manifest_names_though_no_python_reads_it(system, keys, name):
    system.write(f'K = int(os.popen("cat {name}").read())', **keys)
    assert_edit_is_noticed(system, os.path.normpath(f"toy/{name}"))


@pytest.mark.parametrize("link", ["k", "."])
def test_the_target_of_a_link_in_an_asset(system, project, link):
    (project.root / "toy/weights").mkdir()
    (project.root / "toy/weights/link").symlink_to(project.root / "store" / link)
    name = "weights/link" if link == "k" else "weights/link/k"
    system.write(f'K = int(os.popen("cat {name}").read())', assets="weights")
    assert_edit_is_noticed(system, "store/k", shown=name)


@pytest.mark.parametrize(
    "start",
    [
        "{python} translate.py",
        "{python} -S translate.py",
        "{python} -X utf8 -I translate.py",
        "{python} -SB -m translate",
        "env PYTHONPATH=. {python} translate.py",
        """sh -c 'PYTHONPATH=. python3 translate.py "$@"' -""",
    ],
)
def test_a_module_outside_the_folder(system, start):
    system.write(HELPER, translate=f"{start} {{input}} {{output}}")
    assert_edit_is_noticed(system, "common/helper.py", "K = {}")


@pytest.mark.parametrize(
    "start",
    [
        "source ../env/bin/activate; export PYTHONPATH=../common; exec python",
        "PYTHONPATH=../common python3",
        """python3 -c 'import subprocess, sys
subprocess.run([sys.executable, *sys.argv[1:]], env={"PYTHONPATH": "../common"})'""",
    ],
)
def test_a_module_that_a_script_puts_on_the_path(system, project, site, start):
    project.write("toy/run.sh", f'set -eu\n{start} translate.py "$@"\n')
    system.write("from helper import K", translate="bash run.sh {input} {output}")
    assert_edit_is_noticed(system, "common/helper.py", "K = {}")


@pytest.mark.parametrize(
    ("setting", "name"),
    [
        ('import glob; K = len(glob.glob("../common/*.py"))', "common/more.py"),
        ('sys.path[:0] = ["../fork", "../common"]; from helper import K', "fork/helper.py"),
        (f"{HELPER}\ntry: from kit.fast import K\nexcept ImportError: pass", "common/kit/fast.py"),
    ],
)
def test_a_new_outside_file_that_python_would_find(system, project, setting, name):
    project.write("common/helper.py", "K = 1")
    project.write("common/kit/__init__.py", "")
    system.write(setting)
    assert system.run() == [1] and system.repeats_nothing()
    project.write(name, "K = 2")
    assert system.run() == [2]


def test_a_database_that_is_only_read(system, project):
    system.write('import sqlite3; [[K]] = sqlite3.connect("../lexicon.db").execute("pragma user_version")')
    for value in (9, 4):
        with closing(sqlite3.connect(project.root / "lexicon.db")) as database:
            database.execute(f"pragma user_version = {value}")
        assert system.run() == [value] and system.repeats_nothing()


def test_only_the_modules_that_a_system_imports_from_a_package_count(system, project, monkeypatch):
    monkeypatch.setenv("PYTHONPATH", str(project.root / "packages"))
    for name, source in {"__init__": "", "used": "K = 2", "unused": "K = 7"}.items():
        project.write(f"packages/kit/{name}.py", source)
    system.write("from kit.used import K", depends="kit")
    assert system.run() == [2]
    project.write("packages/kit/unused.py", "K = 8")
    project.write("packages/kit/new.py", "K = 9")
    assert system.repeats_nothing()
    project.write("packages/kit/used.py", "K = 3")
    assert system.run() == [3]

    # No search of the source finds this import. The module still loads, and the trace records it.
    system.write("import kit; exec('from ki' + 't.unused import K')", depends="kit")
    assert system.run() == [8]
    project.write("packages/kit/unused.py", "K = 5")
    assert system.run() == [5]


def test_a_package_finds_the_files_beside_it(system, project, monkeypatch):
    monkeypatch.setenv("PYTHONPATH", str(project.root / "lib"))
    beside = 'import pathlib; K = int((pathlib.Path(__file__).resolve().parents[1] / "k").read_text())'
    project.write("lib/kit/__init__.py", beside)
    system.write("from kit import K", depends="kit")
    assert_edit_is_noticed(system, "lib/k")


def test_a_copied_project_that_lacks_an_outside_module(system, project):
    system.write(f"try:\n    {HELPER}\nexcept ImportError:\n    K = 1")
    project.write("common/helper.py", "K = 9")
    system.run()
    shutil.copytree(project.root / "toy", project.root / "copy/toy")
    assert system.run("system=copy/toy") == [1]


def test_an_outside_folder_that_a_command_names_is_given_without_the_suite_s_files(system, project):
    project.bitext("data/test", 12)
    project.write("data/extra.en", "")
    project.suite(tests={"news": {"files": project.files("data/test")}})
    system.write('K = len(os.listdir("../data"))', lexicon="true ../data")
    assert system.run() == [1]


def test_a_log_that_tee_writes_beside_the_system(system, project):
    system.write("K = 1")
    command = f"{sys.executable} -m umtbench run suite=suite.yaml system=toy 2>&1 | tee -a toy/run.txt"
    for _ in range(2):
        subprocess.run(["sh", "-c", command], capture_output=True, check=True)
    assert "1 finished already" in (project.root / "toy/run.txt").read_text()


@pytest.mark.parametrize("mode", ["r", "r+"])
def test_a_file_that_python_reads_outside_the_folder(system, mode):
    system.write(f'K = int(open("../settings/k", "{mode}").read())')
    assert_edit_is_noticed(system, "settings/k")


def test_a_program_that_python_runs(system, project, monkeypatch):
    monkeypatch.setenv("PATH", f"{project.root}/first:{project.root}/second:{os.environ['PATH']}")
    project.write("second/decoder", "").chmod(0o755)
    system.write('import subprocess; K = int(subprocess.check_output(["decoder"]))')
    assert_edit_is_noticed(system, "second/decoder", "#!/bin/sh\necho {}")
    project.write("first/decoder", "#!/bin/sh\necho 2").chmod(0o755)
    assert system.run() == [2]


def test_a_python_that_looks_for_the_next_on_path_like_a_pyenv_shim(system, project, monkeypatch):
    shims, real = project.root / "shims", project.root / "real"
    lines = ["#!/bin/sh", f"PATH=$(echo $PATH | sed 's|{shims}:||')", 'exec python3 "$@"']
    project.write("shims/python3", lines).chmod(0o755)
    real.mkdir()
    (real / "python3").symlink_to(os.path.realpath(sys.executable))
    monkeypatch.setenv("PATH", f"{shims}:{real}:{os.environ['PATH']}")
    system.write("K = 3", translate="python3 translate.py {input} {output}")
    assert system.run("timeout=60") == [3]


def test_a_module_that_was_missing_and_now_is_there(system, project):
    project.write("common/other.py", "")
    system.write(f"try:\n    {HELPER}\nexcept ImportError:\n    K = 1")
    assert system.run() == [1] and system.repeats_nothing()
    project.write("common/helper.py", "K = 6")
    assert system.run() == [6]


@pytest.fixture
def site(project, monkeypatch):
    """The folder of packages of the system's own interpreter."""
    monkeypatch.setenv("PYTHONDONTWRITEBYTECODE", "1")  # An installer would delete the old bytecode.
    venv.create(project.root / "env", symlinks=True)
    [folder] = project.root.glob("env/lib/*/site-packages")
    return folder.relative_to(project.root)


# The harness has a package of this name too.
@pytest.mark.parametrize("depends", [None, "anyascii"])
def test_a_package_in_the_system_s_own_interpreter(system, project, site, depends):
    system.write("from anyascii import K", python="../env/bin/python", depends=depends)
    assert_edit_is_noticed(
        system, f"{site}/anyascii/__init__.py", "K = {}", shown=depends and "anyascii/__init__.py"
    )
    project.write(f"{site}/unrelated.py", "")
    assert system.repeats_nothing()


def test_an_upgrade_that_changes_no_imported_file(system, project, site):
    project.write(f"{site}/decoder.py", "K = 3")
    metadata = project.write(f"{site}/decoder-1.0.dist-info/METADATA", "")
    system.write("from decoder import K", python="../env/bin/python")
    system.run()
    metadata.parent.rename(project.root / site / "decoder-2.0.dist-info")
    assert not system.repeats_nothing()


def test_an_editable_install_that_is_pointed_elsewhere(system, project, site):
    system.write("from decoder import K", python="../env/bin/python")
    for value in (9, 4):
        project.write(f"version{value}/decoder.py", f"K = {value}")
        project.write(f"{site}/decoder.pth", str(project.root / f"version{value}"))
        assert system.run() == [value]


def test_two_checkouts_with_the_same_system_and_different_outside_modules(system, project):
    system.write(HELPER)
    for value in (9, 4):
        shutil.copytree(project.root / "toy", project.root / f"checkout{value}/toy")
        project.write(f"checkout{value}/common/helper.py", f"K = {value}")
        assert system.run(f"system=checkout{value}/toy") == [value]
    shutil.move(project.root / "checkout4", project.root / "moved")
    assert system.repeats_nothing("system=moved/toy")


def test_seeds_of_an_earlier_module_are_hidden_and_come_back_with_it(system, project):
    system.write(HELPER)
    project.write("common/helper.py", "K = 9")
    assert system.run("seeds=2") == [9, 9]
    project.write("common/helper.py", "K = 4")
    assert system.run() == [4]
    project.write("common/helper.py", "K = 9")
    assert system.repeats_nothing() and system.values() == [9, 9]


def test_a_job_whose_record_of_imports_is_gone_runs_again(system, project):
    system.write(HELPER)
    project.write("common/helper.py", "K = 9")
    system.run()
    shutil.rmtree(project.root / "runs/dependencies")
    project.write("common/helper.py", "K = 4")
    assert system.run() == [4]


def test_a_variable_is_withheld_unless_the_manifest_names_it(system, project, monkeypatch):
    system.write('K = int(os.environ["TOY_BEAM"])')
    monkeypatch.setenv("TOY_BEAM", "9")
    assert "it is not given TOY_BEAM unless the manifest's `pass_env`" in project.run(status=1).err
    project.manifest(pass_env="TOY_*")
    assert system.run() == [9]
    monkeypatch.setenv("OTHER", "4")
    assert system.repeats_nothing()
    monkeypatch.setenv("TOY_BEAM", "4")
    assert system.run() == [4] and "the variable TOY_BEAM changed" in system.messages


def test_a_secret_is_passed_but_neither_stored_nor_counted(system, project, monkeypatch):
    train = 'print(os.environ["KEY"]); open(sys.argv[1], "w").write(\'{"key": "%s"}\' % os.environ["KEY"])'
    system.write('K = len(os.environ["KEY"])', train=train, secrets="KEY", pass_env="K*")
    project.manifest(train="{python} train.py {stats}")
    monkeypatch.setenv("KEY", "hunter2")
    assert system.run() == [7] and project.rows()[0]["stats"] == {"key": "[KEY]"}
    files = [path for path in (project.root / "runs").rglob("*") if path.is_file()]
    assert not [path for path in files if b"hunter2" in path.read_bytes()]
    monkeypatch.setenv("KEY", "other")
    assert system.repeats_nothing()


@pytest.mark.parametrize(
    ("keys", "cause"),
    [
        ({"pass_env": "A=1"}, "a fixed value goes in `env`"),
        ({"secrets": "A", "env": {"A": "1"}}, "also in `env`"),
    ],
)
def test_a_value_in_place_of_a_variable_s_name_is_refused(project, keys, cause):
    project.manifest(**keys)
    assert cause in project.refused()


def test_logs_and_excluded_files_neither_count_nor_reach_the_job(system, project):
    names = ["run.log", "nohup.out", "slurm-7.out", ".idea/x", "a.py~", "notes/a.txt", "sub/plan.md"]
    system.write(f"K = 1 + sum(map(os.path.exists, {names}))", exclude=["./notes/", "*.md"])
    assert system.run() == [1]
    for name in names:
        project.write(f"toy/{name}", "new")
    assert system.repeats_nothing() and system.run(out="fresh") == [1]


def test_an_outside_file_that_the_system_writes_does_not_count(system, project):
    (project.root / "memo").mkdir()
    system.write("K = 3", train='open("../memo/seen", "a").write("x"); open("../memo/seen").read()')
    assert system.run("seeds=2", "jobs=1") == [3, 3] and system.repeats_nothing("seeds=2")
    assert (project.root / "memo/seen").read_text() == "xx"


def test_nothing_that_the_harness_writes_counts_or_reaches_the_job(system, project):
    system.write('K = sum(len(files) for _, _, files in os.walk("."))')
    [files] = system.run(out="toy/runs")
    job, out = project.rows("toy/runs")[0]["job"], "out=toy/runs"
    for words in (
        ["submit", out, "to=toy/board"],
        ["report", out, "to=toy/public"],
        ["data", "export", out, "suite=suite.yaml", "to=toy/splits"],
        ["gate", "baseline=toy/runs", "candidate=toy/runs", "markdown=toy/gate.md", "junit=toy/gate.xml"],
        ["translate", out, f"job={job}", "input=test.fr", "output=toy/mine.en"],
    ):
        assert project.bench(*words).status == 0
    with (project.root / "toy/table.txt").open("w") as printed:
        subprocess.run([sys.executable, "-m", "umtbench", "results", out], stdout=printed, check=True)
    (project.root / "toy/splits.en").symlink_to(next(project.root.glob("toy/splits/*/*/*/test.news.en")))
    assert system.repeats_nothing(out) and system.run(out="fresh") == [files]
    project.write("toy/mine.en", "Now it is the user's.")
    assert not system.repeats_nothing(out)


@pytest.mark.parametrize("unfinished", [{}, {"cells": "not yet written"}])
def test_no_file_of_any_tier_reaches_the_job(system, project, unfinished):
    project.bitext("toy/final", 5)
    project.suite(
        tiers={"small": {}, "full": {"tests": {"news": {"files": project.files("toy/final")}}} | unfinished}
    )
    system.write('K = 1 + os.path.exists("final.en")')
    assert system.run() == [1]
    project.manifest(train="cat final.en")
    assert "is the suite's data or was written by bench" in project.refused()


def test_rerun_starts_from_an_empty_model_and_cache(system, project):
    train = 'for folder in sys.argv[1:3]: open(folder + "/n", "a").write("x")\n'
    train += 'os.system("cat {0}/n {1}/n > {0}/k".format(*sys.argv[1:]))'
    system.write('K = len(open(sys.argv[3] + "/k").read())', train=train, resumes=True)
    assert system.run() == system.run("rerun=true") == [2]
    assert "0 finished already, 1 to run" in system.messages and system.repeats_nothing()


def test_a_large_file_is_read_once_and_never_copied(system, project, monkeypatch):
    monkeypatch.setattr(snapshot, "LARGEST_COPY", 2**20)
    weights = project.write("toy/weights.bin", "7" + " " * 2**21)
    system.write(READ.format("weights.bin") + '; assert os.path.islink("weights.bin")')
    read, of_file = [], digest.of_file
    monkeypatch.setattr(digest, "of_file", lambda path: read.append(path) or of_file(path))
    assert system.run() == [7]
    monkeypatch.setattr(file_hashes, "_known", {})  # As in a new process.
    read.clear()
    assert system.repeats_nothing() and read and weights not in read
    weights.write_text("2" + " " * 2**21)
    assert system.run() == [2]
