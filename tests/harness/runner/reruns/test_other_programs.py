"""Outside files count although no Python opens them, and the manifest does not name them."""

import os
import shutil
import subprocess
import sys

import pytest

from umtbench.runner.execution import model_copy
from umtbench.runtimes.local import tracers
from umtbench.system import snapshot

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="only Linux has the C library's tracer")

READER = """\
#include <fstream>
extern "C" int k() { int value = 0; std::ifstream("%s") >> value; return value; }
"""
MAIN = '#include <cstdio>\nextern "C" int k();\nint main() { std::printf("%d", k()); }\n'


def write_script(system, text, shell="sh", **keys):
    """Make a system whose K is the output of this script."""
    system.project.write("toy/k.sh", text + "\n")
    system.write(f'K = int(os.popen("{shell} k.sh").read())', **keys)


def assert_runs_again(system, change, name):
    assert system.run() == [9] and system.repeats_nothing()
    change()
    assert system.run() == [4] and f"{name} changed" in system.messages
    assert system.repeats_nothing()


def compile_to(project, name, source, *options):
    path = project.write(f"{name}.cpp", source)
    subprocess.run(["c++", path, "-o", project.root / name, *options], check=True)


@pytest.mark.parametrize(
    ("shell", "text", "content"),
    [
        ("sh", ". ../common/k; echo $K", "K={}"),
        ("bash", "source ROOT/common/k; echo $K", "K={}"),
        ("sh", "read K <../common/k; echo $K", "{}\n"),
        ("sh", "cd ../common && cat k", "{}"),
        ("sh", "cp ../common/k $TMPDIR && cat $TMPDIR/k", "{}"),
        ("sh", "tar -c -C .. common | tar -xO", "{}"),
        ("sh", "sed -n p ROOT/common/k", "{}"),
        ("sh", "perl ../common/k", "print {}"),
        ("sh", "ln -s ROOT/common/k $TMPDIR/k; ln -sf ROOT/common/k $TMPDIR/k; cat $TMPDIR/k", "{}"),
        ("sh", "ln -s ../common/k link; cat link", "{}"),
        ("sh", "cp -al ../common $TMPDIR/d; cat $TMPDIR/d/k", "{}"),
        ("sh", "mkdir -p ../common; cat ../common/*", "{}"),
        ("sh", "chmod +x ../common/k; ../common/k >&2; chmod +x ../common/k; ../common/k", "echo {}"),
        ("sh", "date >$TMPDIR/stamp; mv $TMPDIR/stamp ../common; cat ../common/k", "{}"),
    ],
)
def test_a_file_that_a_script_reads(system, project, shell, text, content):
    write_script(system, text.replace("ROOT", str(project.root)), shell)
    project.write("common/k", content.format(9))
    assert_runs_again(system, lambda: project.write("common/k", content.format(4)), "../common/k")


def test_a_module_of_a_python_that_loads_no_tracer(system, project):
    code = "import sys; sys.path.append('../common'); import k"
    write_script(system, f'{sys.executable} -I -c "{code}"')
    project.write("common/k.py", "print(9)")
    subprocess.run([sys.executable, "-m", "compileall", "-q", project.root / "common"], check=True)
    assert_runs_again(system, lambda: project.write("common/k.py", "print(2 + 2)"), "../common/k.py")


@pytest.mark.parametrize(("before", "after"), [(9, 4), (4, 9)])
@pytest.mark.parametrize(
    "test", ["[ -f ../fast ]", "python3 -c 'import os; exit(not os.path.exists(\"../fast\"))'"]
)
def test_a_file_that_is_only_tested_for(system, project, test, before, after):
    write_script(system, f"if {test}; then echo 9; else echo 4; fi")
    for value in (before, after):
        project.write("fast", "") if value == 9 else (project.root / "fast").unlink(missing_ok=True)
        assert system.run() == [value] and system.repeats_nothing()


def test_a_folder_that_was_tested_for_appears(system, project):
    write_script(system, "if [ -d ../extra ]; then cat ../extra/k; else echo 9; fi")
    assert_runs_again(system, lambda: project.write("extra/k", "4"), "../extra")


def test_a_source_that_make_finds_up_to_date(system, project):
    project.write("tool/Makefile", "k: source\n\tcp source k\n")
    os.utime(project.write("tool/source", "9"), (1, 1))
    project.write("tool/k", "9")
    write_script(system, "make -s -C ../tool && cat ../tool/k")
    assert_runs_again(system, lambda: project.write("tool/source", "4"), "../tool/source")


def test_a_path_that_goes_up_from_a_linked_folder(system, project):
    project.write("tool-1.0/bin/run.sh", 'cat "$(dirname "$0")/../k"')
    project.write("tool-1.0/k", "9")
    (project.root / "bin").symlink_to("tool-1.0/bin")
    write_script(system, "sh ../bin/run.sh")
    assert_runs_again(system, lambda: project.write("tool-1.0/k", "4"), "../tool-1.0/k")


def test_an_archive_that_a_script_unpacks_in_place(system, project):
    subprocess.run(["gzip", project.write("data/k", "3")], check=True)
    write_script(system, "[ -f ../data/k ] || gunzip ../data/k.gz; cat ../data/k")
    assert system.run() == [3] and system.repeats_nothing()


def test_a_new_build_of_the_tracer_changes_no_system(system, project, monkeypatch):
    library = project.root / "_libc_tracer.so"
    shutil.copy(tracers._libc_tracer(project.root), library)
    monkeypatch.setattr(tracers, "_libc_tracer", lambda folder: library)
    write_script(system, "cat ../k")
    project.write("k", "3")
    assert system.run() == [3]
    library.write_bytes(library.read_bytes() + b"\0")
    assert system.repeats_nothing()


def test_a_bash_system_can_move(system, project):
    write_script(system, "echo 3 | cat", "bash")
    system.run()
    shutil.move(project.root / "toy", project.write("deep/er/other", "").with_name("toy"))
    assert system.repeats_nothing("system=deep/er/toy")


def test_a_script_may_wait_for_a_file(system, project):
    signal = f"(sleep 0.3; env -i /usr/bin/touch {project.root}/ready) &"
    write_script(system, f"{signal}\nuntil [ -f {project.root}/ready ]; do sleep 0.05; done; wait; echo 3")
    assert system.run() == [3] and system.repeats_nothing()


@pytest.mark.parametrize("folder", ["lists/", ""])
@pytest.mark.parametrize(
    "text",
    [
        "date >litter; date >../FOLDERrun.log; set -- ../FOLDER*.dict; echo $#",
        "find ../FOLDER -name '*.dict' | wc -l",
        "python3 -c 'import glob; print(len(glob.glob(\"../FOLDER*.dict\")))'",
    ],
)
def test_a_folder_that_a_script_lists(system, project, text, folder):
    write_script(system, text.replace("FOLDER", folder), "bash")
    project.write(f"{folder}a.dict", "")
    assert system.run() == [1]
    assert project.bench("submit", "to=board").status == 0 and system.repeats_nothing()
    project.write(f"{folder}b.dict", "")
    assert system.run() == [2]


@pytest.mark.parametrize(
    "text",
    [
        "find ../common . -name 'k?' -type f | wc -l",
        "find .. -name 'k?' -type f | wc -l",
        "cp -r ../common . $TMPDIR; find $TMPDIR -name 'k?' -type f | wc -l",
        "tar -c ../common . 2>/dev/null | tar -t | grep -c '/k.$'",
        "grep -rl '^needle' ../common . | wc -l",
    ],
)
def test_programs_that_follow_no_links_see_outside_files_and_large_files(system, project, monkeypatch, text):
    monkeypatch.setattr(snapshot, "LARGEST_COPY", 2000)
    for name in ("common/k1", "common/a/b/c/d/e/f/k2", "toy/k3"):
        project.write(name, "needle" * 1000)
    write_script(system, text)
    assert system.run() == [3] and system.repeats_nothing()


@pytest.mark.parametrize(
    "text",
    [
        "cat ../current/k",
        "cd ../current && cat k",
        'cat "$(readlink -f ../current/k)"',
        "python3 -c 'import pathlib; print(pathlib.Path(\"../current/k\").resolve().read_text())'",
    ],
)
def test_a_link_that_is_pointed_elsewhere(system, project, text):
    write_script(system, text)
    for value in (9, 4):
        project.write(f"version{value}/k", str(value))
        (project.root / "current").unlink(missing_ok=True)
        (project.root / "current").symlink_to(f"version{value}")
        assert system.run() == [value]


def test_a_program_that_a_script_finds_on_another_path(system, project, monkeypatch):
    write_script(system, "decoder")
    for value in (9, 4):
        project.write(f"version{value}/decoder", f"#!/bin/sh\necho {value}").chmod(0o755)
        monkeypatch.setenv("PATH", f"{project.root}/version{value}:{os.environ['PATH']}")
        assert system.run() == [value] and system.repeats_nothing()


def test_a_file_that_compiled_code_in_python_reads(system, project):
    compile_to(project, "toy/reader.so", READER % (project.root / "lm.bin"), "-shared", "-fPIC")
    system.write('import ctypes; K = ctypes.CDLL("./reader.so").k()')
    project.write("lm.bin", "9")
    assert_runs_again(system, lambda: project.write("lm.bin", "4"), "../lm.bin")


def test_a_library_that_a_program_is_linked_with(system, project):
    def build(value):
        compile_to(project, "lib/libk.so", f'extern "C" int k() {{ return {value}; }}', "-shared", "-fPIC")

    build(9)
    compile_to(project, "toy/decoder", MAIN, project.root / "lib/libk.so")
    write_script(system, "./decoder")
    assert_runs_again(system, lambda: build(4), "../lib/libk.so")


def test_a_static_program(system, project):
    def build(value):
        compile_to(project, "moses/decoder", f"{MAIN}int k() {{ return {value}; }}", "-static")

    build(9)
    write_script(system, "../moses/decoder")
    assert_runs_again(system, lambda: build(4), "../moses/decoder")


def test_a_program_that_python_gives_a_new_environment(system, project):
    system.write('import subprocess; K = int(subprocess.check_output(["/bin/cat", "../k"], env={}))')
    project.write("k", "9")
    assert_runs_again(system, lambda: project.write("k", "4"), "../k")


def test_a_script_s_own_downloads_do_not_count(system, project):
    fetch = "mkdir ../part$$ && echo 3 >../part$$/k && mv ../part$$ $PLACE/model"
    write_script(
        system, f"PLACE={project.root}/downloads; [ -f $PLACE/model/k ] || {{ {fetch}; }}; cat $PLACE/*/k"
    )
    (project.root / "downloads").mkdir()
    assert system.run("seeds=2", "jobs=1") == [3, 3] and system.repeats_nothing("seeds=2")


def test_a_script_that_logs_its_commit_does_not_depend_on_the_repository(system, project):
    def commit():
        git = ["git", "-c", "user.name=test", "-c", "user.email=test@example.org"]
        subprocess.run([*git, "commit", "-q", "--allow-empty", "-m", "Change"], check=True)

    subprocess.run(["git", "init", "-q"], check=True)
    commit()
    write_script(system, f"git -C {project.root} status >&2 && cat ../.git/logs/HEAD >&2 && echo 3")
    assert system.run() == [3]
    project.write("paper/draft.tex", "")
    commit()
    assert system.repeats_nothing()


def test_a_model_that_holds_a_link_to_an_outside_file(system, project):
    train = f'os.symlink("{project.root}/lm.bin", sys.argv[1] + "/lm")'
    system.write('K = int(open(sys.argv[3] + "/lm").read())', train=train)
    project.write("lm.bin", "9")
    assert_runs_again(system, lambda: project.write("lm.bin", "4"), "../lm.bin")


def test_a_model_s_file_that_is_too_large_to_copy_is_no_outside_file(system, monkeypatch):
    monkeypatch.setattr(model_copy, "LARGEST_COPY", 0)
    monkeypatch.setattr(model_copy, "_make_read_only", lambda path: True)  # As for any user but root.
    setting = 'assert os.path.islink(sys.argv[3] + "/k"); K = int(open(sys.argv[3] + "/k").read())'
    system.write(setting, train='open(sys.argv[1] + "/k", "w").write("5")')
    assert system.run() == [5]
    shutil.rmtree(system.project.root / "runs/trainings")
    assert system.repeats_nothing()
