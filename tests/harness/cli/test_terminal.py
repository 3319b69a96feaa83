"""The version, help, keys written as options, and completion."""

import re
import shlex
import subprocess
import sys
from importlib.metadata import version
from pathlib import Path

import pytest

from umtbench.cli.command_keys import ScoreKeys
from umtbench.cli.gate import GateKeys
from umtbench.cli.keys import parse_keys
from umtbench.common.errors import InputError
from umtbench.runner.settings import RunSettings


def run_keys(line):
    return parse_keys(RunSettings, "run", ["suite=smoke", *shlex.split(line)])


def test_version(project):
    finished = project.bench("--version")
    assert (finished.status, finished.out) == (0, f"umtbench {version('umtbench')}\n")


@pytest.mark.parametrize(
    ("command", "text"), [([], "Commands:"), (["run"], " dry_run="), (["data", "export"], " to=")]
)
def test_help_is_a_command_too(project, command, text):
    finished = project.bench("help", *command)
    assert finished.status == 0 and text in finished.out
    assert finished.out == project.bench(*command, "-h").out


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("help reslts", "'results'"),
        ("data exprot", "'data export'"),
        ("--suite smoke run", "the command comes before its keys"),
        ("--system run results", "the command comes before its keys"),
        ("list --suite run", "unknown suite 'run'"),
        ("list --suite -high", "unknown suite '-high'"),
    ],
)
def test_only_the_first_words_name_the_command(project, line, message):
    finished = project.bench(*line.split())
    assert finished.status == 2 and message in finished.err


@pytest.mark.parametrize(
    ("options", "pairs"),
    [
        ("--system copy --seeds=2 tier=paper", "system=copy seeds=2 tier=paper"),
        ("--dry-run system=copy --no-baselines", "system=copy dry_run=true baselines=false"),
        ("--dry_run false --rerun=true --system copy", "system=copy dry_run=false rerun=true"),
        ("--system copy,cooc pbsmt seeds=2", "system=copy,cooc,pbsmt seeds=2"),
        ("--system copy --system.beam 12 --system.a-b -0.5", "system=copy system.beam=12 system.a-b=-0.5"),
        ("--system copy --point lines=10 --label=--x", "system=copy point=lines=10 label=--x"),
        ("--system copy --allow-env A B --build.X=", "system=copy allow_env=A,B build.X="),
    ],
)
def test_options_mean_the_same_as_pairs(options, pairs):
    assert run_keys(options) == run_keys(pairs)


def test_a_key_with_two_words():
    assert parse_keys(GateKeys, "gate", ["baseline=a", "candidate=b", "--max-seeds", "6"]).max_seeds == 6


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("--dryrun", "unknown key '--dryrun'; did you mean '--dry-run'?"),
        ("--no-seeds", "unknown key '--no-seeds'"),
        ("--suite other", "--suite is given twice"),
        ("--baselines --no-baselines", "--no-baselines is given twice"),
        ("--system.beam 1 system.beam=2", "system.beam= is given twice"),
        ("--no-baselines=false", "--no-baselines takes no value"),
        ("--label", "--label has no value"),
        ("--label=", "--label has no value"),
        ("--cells , ,", "--cells has no value"),
        ("--label --dry-run", "write --label=--dry-run"),
        ("--label dry_run=true", "write --label=dry_run=true"),
        ("--cells a dryrun=true", "unknown key 'dryrun'"),
        ("--label a b", "not 'b'"),
        ("--dry-run maybe", "dry_run: input should be a valid boolean"),
        ("-s", "not '-s'"),
    ],
)
def test_bad_options(line, message):
    with pytest.raises(InputError, match=re.escape(message)):
        run_keys(f"system=copy {line}")


def test_the_files_of_a_glob_stay_whole(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    names = ["a", "a,b", "b", "beam=12.txt", "-c"]
    for name in names:
        Path(name).touch()
    keys = parse_keys(ScoreKeys, "score", ["--hyp", *names, "{file: a, column: 2}", "ref=b"])
    assert [file.file.name for file in keys.hyp] == [*names, "a"]
    assert [file.file.name for file in keys.ref] == ["b"]


def test_completion_needs_a_known_shell(project, monkeypatch):
    monkeypatch.setenv("SHELL", "/bin/tcsh")
    finished = project.bench("completion")
    assert finished.status == 2 and "shell=bash" in finished.err


@pytest.fixture(scope="module")
def bash_script(tmp_path_factory):
    folder = tmp_path_factory.mktemp("completion")
    for name in ("hyp one.txt", "mine.yaml"):
        (folder / name).touch()
    command = [sys.executable, "-m", "umtbench", "completion", "shell=bash"]
    (folder / "script").write_bytes(subprocess.run(command, stdout=subprocess.PIPE, check=True).stdout)
    return folder / "script"


@pytest.mark.parametrize(
    ("line", "offered"),
    [
        ("tra", ["translate"]),
        ("--v", ["--version"]),
        ("help data ", ["export"]),
        ("data ex", ["export"]),
        ("data export suite=smoke to", ["to="]),
        ("run dry", ["dry_run="]),
        ("run --no-b", ["--no-baselines"]),
        ("run --dry-run f", ["false"]),
        ("run --dry-run see", ["seeds="]),
        ("run split=", ["test", "dev"]),
        ("run suite=smoke --split d", ["dev"]),
        ("run --suite=sm", ["smoke"]),
        ("run suite=mi", ["mine.yaml"]),
        ("run system=copy,art", ["copy,artetxe"]),
        ("run --system copy art", ["artetxe"]),
        ("run --system copy see", ["seeds="]),
        ("run metrics=chrf+", ["chrf++"]),
        ("run label=mi", []),
        ("score --hyp hyp", ["hyp one.txt"]),
    ],
)
def test_completion_in_bash(bash_script, line, offered):
    line = f"bench {line}"
    # bash makes a word of each =, and does not replace it.
    words = re.findall(r"=|[^ =]+", line) + [""] * line.endswith(" ")
    program = f"""
        source ./script
        COMP_LINE={shlex.quote(line)} COMP_POINT={len(line)} COMP_CWORD={len(words) - 1}
        COMP_WORDS=({shlex.join(words)})
        _bench bench {shlex.quote(words[-1].strip("="))}
        for word in "${{COMPREPLY[@]}}"; do echo "$word"; done
    """
    finished = subprocess.run(["bash", "-c", program], cwd=bash_script.parent, capture_output=True, text=True)
    assert (finished.stdout.splitlines(), finished.stderr) == (offered, "")
