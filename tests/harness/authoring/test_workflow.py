"""The workflow that `bench init` writes, and the guide that goes through its steps by hand."""

import re
import shutil
import subprocess
from pathlib import Path
from xml.etree import ElementTree

import pytest

from umtbench.api import load_results
from umtbench.authoring.scaffold import WORKFLOW, init_system
from umtbench.common.config import read_yaml

GUIDE = "docs/new-system.md"


@pytest.fixture
def repository(tmp_path):
    init_system(tmp_path / "repository", "shell")
    return tmp_path / "repository"


@pytest.fixture
def workflow(repository):
    return read_yaml(repository / WORKFLOW)


@pytest.fixture
def scripts(workflow):
    return {step["id"]: step["run"] for step in workflow["jobs"]["gate"]["steps"] if "run" in step}


def commands(script):
    return [" ".join(line.split()) for line in script.replace("\\\n", " ").split("\n") if line.strip()]


def test_actionlint_accepts_the_workflow(repository):
    if not shutil.which("actionlint"):
        pytest.skip("actionlint is not on PATH")
    done = subprocess.run(["actionlint", repository / WORKFLOW], capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr


def test_the_workflow_can_only_read_and_no_expression_reaches_a_shell(workflow, scripts):
    assert (workflow["on"], workflow["permissions"]) == ("pull_request", {"contents": "read"})
    assert workflow["jobs"]["gate"]["steps"][0]["with"]["persist-credentials"] is False
    assert not [script for script in scripts.values() if "${{" in script]


def test_the_workflow_needs_nothing_that_a_forks_pull_request_lacks(repository):
    assert not re.findall(r"\b(?:vars|secrets)\.\w+", (repository / WORKFLOW).read_text())


def test_the_cache_holds_the_downloads_and_is_saved_before_the_gate_can_fail(workflow):
    job = workflow["jobs"]["gate"]
    steps = {step.get("uses", "").partition("@")[0] or step["id"]: step for step in job["steps"]}
    order = ["actions/cache/restore", "install", "change", "actions/cache/save", "gate"]
    assert [name for name in steps if name in order] == order
    [folder] = {steps[f"actions/cache/{action}"]["with"]["path"] for action in ("restore", "save")}
    for name in ("BENCH_CACHE", "PIP_CACHE_DIR"):
        assert job["env"][name].startswith("${{ github.workspace }}/" + folder + "/")


@pytest.mark.parametrize(
    ("address", "status", "said"),
    [
        ("git+A; exit 7", 0, "-m|pip|install|umtbench @ git+A; exit 7|"),
        ("", 1, "::error::In this workflow's file, set UMTBENCH_SOURCE"),
    ],
)
def test_umtbench_is_installed_only_from_an_address(tmp_path, scripts, shell, address, status, said):
    script = "python() { printf '%s|' \"$@\"; }\n" + scripts["install"]
    assert said in shell(script, tmp_path, status=status, UMTBENCH_SOURCE=address)


def test_the_guide_has_the_commands_of_the_workflow_in_their_order(scripts, documented):
    steps = commands("".join(scripts[name] for name in ("check", "base", "change", "gate")))
    wanted = [line.partition(" || ")[0] for line in steps if re.match("git |bench (check|run|gate) ", line)]
    assert len(wanted) == 5
    given = [line.partition(" # ")[0] for line in commands(documented(GUIDE))]
    assert [line for line in given if line in wanted] == wanted


@pytest.mark.containers
def test_the_guide_ends_in_a_regression_that_the_gate_catches(engine, tmp_path, documented, shell):
    script = documented(GUIDE).replace("# exits with 1", "&& exit 99 || [ $? -eq 1 ]")
    out = Path(shell(script + '\necho "$OUT"', tmp_path, TMPDIR=str(tmp_path)).split("\n")[-2])

    before, after = (load_results(out / name) for name in ("baseline", "candidate"))
    assert {(row.status, row.runtime) for row in before + after} == {("ok", "docker")}
    assert len(before) == len(after) >= 6
    assert not any(row.below_floor for row in before)
    assert ElementTree.parse(out / "gate.xml").findall(".//failure")
    assert "fr-en/disjoint/manuals" in (out / "gate.md").read_text()


@pytest.mark.containers
def test_the_workflow_passes_a_first_pull_request_and_then_a_harmless_one(
    engine, tmp_path, repository, workflow, scripts, shell
):
    def pull_request(name, change):
        merge = f"git switch -c {name}; {change}; git add .; git commit -m {name}; git switch main"
        shell(f"{merge}; git merge --no-ff --no-edit {name}", repository)
        # As actions/checkout leaves it.
        shell(f'git clone --depth 2 "file://$PWD" ../{name}/repository', repository)
        workspace = tmp_path / name
        variables = {key: workflow["jobs"]["gate"]["env"][key] for key in ("SYSTEM", "BASE")}
        variables["OUT"] = str(workspace / "out")
        for step in ("base", "change", "gate", "summary"):
            shell(scripts[step], workspace / "repository", **variables, GITHUB_STEP_SUMMARY="../summary.md")
        assert (workspace / "out/candidate/report/index.html").is_file()
        return (workspace / "summary.md").read_text()

    manifest = repository / "system.yaml"
    manifest.write_text(manifest.read_text().replace("vocabulary: 1000", "vocabulary: 50"))  # To be quick.
    shell("git init -b main; git commit --allow-empty -m start", repository)
    summary = pull_request("first", "true")
    assert summary.startswith("The base has no system")
    assert "fr-en/disjoint/manuals" in summary

    assert "fr-en/disjoint/manuals" in pull_request("second", "echo '# A comment.' >>system.sh")
    report = ElementTree.parse(tmp_path / "second/out/gate.xml")
    assert report.findall(".//testcase")
    assert not report.findall(".//failure")
