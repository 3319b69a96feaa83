"""`executor=slurm` with what a one-node cluster lacks: GPUs, limits, pre-emption and a second cluster.

sbatch and squeue are fakes. Their tasks run in this process, whenever the submitter would sleep.
"""

import json
import os
import sys
import time
from pathlib import Path
from types import SimpleNamespace

import pytest
from submitit.core.utils import DelayedSubmission

from umtbench.runner.slurm import attempts, submitter, task

_PREFLIGHT = """
import os, sys
with open(os.environ["TOY_CALLS"] + ".preflight", "a") as file:
    print(*sys.argv[1:], os.environ.get("CUDA_VISIBLE_DEVICES") or "none", file=file)
sys.exit("this card is too old" if os.environ.get("CUDA_VISIBLE_DEVICES") == "GPU-old" else 0)
"""


class Site:
    def __init__(self, project):
        self._project, self._path = project, project.root / "slurm.json"
        self._path.write_text("{}")
        self.set(tasks=[], up=["home", "far"], array_size=1001, submit_limit=1000)
        self.turn = self.run_first
        self.most_at_once = self._turns = 0

    def set(self, **values):
        self._path.write_text(json.dumps(json.loads(self._path.read_text()) | values))

    @property
    def tasks(self):
        return json.loads(self._path.read_text())["tasks"]

    @property
    def live(self):
        return [entry for entry in self.tasks if entry["state"] == "PENDING"]

    def file(self, entry, suffix):
        return self._project.root / "runs/slurm" / entry["name"] / f"{entry['id']}_{suffix}"

    def end_first(self, **changes):
        first = self.live[0]
        self.set(tasks=[entry | changes if entry == first else entry for entry in self.tasks])

    def run_first(self):
        DelayedSubmission.load(self.file(self.live[0], "submitted.pkl")).result()
        self.end_first(state="COMPLETED")

    def sleep(self, _):
        self._turns += 1
        assert self._turns < 30, "the run never ends"
        names, limits = [entry["name"] for entry in self.live], {e["name"]: e["at_once"] for e in self.live}
        self.most_at_once = max(self.most_at_once, sum(min(names.count(n), limits[n]) for n in limits))
        self.turn()

    def run(self, *words, status=0):
        return self._project.run("executor=slurm", *words, status=status).err

    def submit(self, *words):
        """Start a run, and interrupt it as soon as it waits."""

        def interrupt():
            raise KeyboardInterrupt

        self.turn = interrupt
        err = self.run(*words, status=130)
        self.turn = self.run_first
        return err


@pytest.fixture
def site(project, monkeypatch):
    fake = f'"{sys.executable}" -S "{Path(__file__).with_name("fake_slurm.py")}" "{project.root}/slurm.json"'
    for name in ("sbatch", "squeue", "srun"):
        project.write(f"bin/{name}", f'#!/bin/sh\nexec {fake} {name} "$@"\n').chmod(0o755)
    project.write("bin/nvidia-smi", "#!/bin/sh\nexit 9\n").chmod(0o755)
    monkeypatch.setenv("PATH", f"{project.root / 'bin'}{os.pathsep}{os.environ['PATH']}")
    for name in [name for name in os.environ if name.startswith(("SBATCH_", "SLURM_", "CUDA_VISIBLE_"))]:
        monkeypatch.delenv(name)
    made = Site(project)
    monkeypatch.setattr(submitter, "time", SimpleNamespace(monotonic=time.monotonic, sleep=made.sleep))
    monkeypatch.setattr(task, "_SIGNAL_SECONDS", 0)
    return made


def test_the_preflight_runs_on_each_node_and_fails_only_that_nodes_jobs(project, site, monkeypatch):
    project.write("toy/preflight.py", _PREFLIGHT)
    project.manifest(preflight="{python} -S preflight.py {device} {gpus}")
    manifest = project.root / "toy/system.yaml"
    manifest.write_text(manifest.read_text().replace("{threads}", "{gpus}"))  # The toy records that word.
    cards = ["old", "new"]

    def run_on_next_node():
        card = cards.pop(0)
        project.write("bin/nvidia-smi", f"#!/bin/sh\necho '0, GPU-{card}, NVIDIA'\n")
        monkeypatch.setenv("SLURMD_NODENAME", f"{card}-node")
        site.run_first()

    site.turn = run_on_next_node
    err = site.run("seeds=2", "gpus=1", "threads=2", status=1)
    calls = (project.root / "calls.jsonl.preflight").read_text().splitlines()
    assert calls == ["cpu 1 none", "cuda 1 GPU-old", "cuda 1 GPU-new"]
    assert "at preflight: on the node old-node: toy cannot run: this card is too old" in err
    assert "the other tasks of toy will fail too" in err and "`scancel 1`" in err
    assert [row["status"] for row in project.rows()] == ["failed", "ok"]
    assert [(call["seed"], call["threads"][0]) for call in project.calls()] == [(2, "1")]
    assert len(site.tasks) == 2


def test_gpus_without_torch_are_refused_before_any_text_is_prepared(project, site, monkeypatch):
    hide = "import sys\nsys.modules['torch'] = None\n"
    monkeypatch.setenv("PYTHONPATH", str(project.write("hidden/sitecustomize.py", hide).parent))
    assert "pip install torch" in site.run("system=artetxe", "system.neural=false", "gpus=1", status=2)
    assert site.tasks == [] and not list(project.root.glob("runs/text/*"))


def test_sbatchs_variables_apply_unless_a_key_or_umtbench_sets_their_option(site, monkeypatch):
    kept = {"SBATCH_ACCOUNT": "mt", "SBATCH_QOS": "long", "SBATCH_GRES": "disk:9", "SLURM_CONF": "/a.conf"}
    replaced = {"SBATCH_PARTITION": "cpu", "SBATCH_MEM_PER_CPU": "1G", "SBATCH_GPUS": "4"}
    breaking = {"SBATCH_EXPORT": "NONE", "SBATCH_OUTPUT": "log", "SBATCH_WAIT": "1", "SBATCH_NO_REQUEUE": "1"}
    allocation = {"SLURM_JOB_ID": "7", "SLURM_MEM_PER_NODE": "9", "SBATCH_MEM_BIND_TYPE": "local"}
    for name, value in (kept | replaced | breaking | allocation).items():
        monkeypatch.setenv(name, value)
    site.submit("seeds=1", "slurm.partition=gpu", "memory=1GB", "gpus=1")
    assert site.tasks[-1]["variables"] == kept
    options = site.tasks[-1]["options"]
    assert (options["partition"], options["mem"], options["gpus-per-node"]) == ("gpu", "1908M", "1")
    site.submit("seeds=2")
    assert site.tasks[-1]["variables"] == kept | replaced
    monkeypatch.setenv("SBATCH_GRES", "gpu:4")
    site.submit("seeds=2", "gpus=1")
    assert not site.tasks[-1]["variables"].keys() & {"SBATCH_GRES", "SBATCH_GPUS"}


@pytest.mark.parametrize(
    ("words", "variables"),
    [
        (["slurm.clusters=far"], {"SLURM_CLUSTERS": "home", "SBATCH_CLUSTERS": "home"}),
        (["slurm.cluster=all"], {}),
        ([], {"SLURM_CLUSTERS": "home,far"}),
        ([], {"SBATCH_CLUSTERS": "far"}),
    ],
)
def test_tasks_are_found_on_the_cluster_that_took_them(project, site, monkeypatch, words, variables):
    with monkeypatch.context() as patch:
        for name, value in variables.items():
            patch.setenv(name, value)
        err = site.submit("seeds=2", *words)
    assert "as 1 on cluster far" in err and "`scancel --clusters=far 1`" in err
    assert [(entry["cluster"], entry["variables"]) for entry in site.tasks] == [("far", {})] * 2

    jobs = json.loads(project.bench("status", "format=json").out)["jobs"]
    assert [(job["state"], job["slurm_cluster"]) for job in jobs] == [("queued", "far")] * 2
    site.set(up=["home"])
    assert "squeue --clusters=far failed" in site.run("seeds=2", status=2)
    site.set(up=["far"])
    assert "`scancel --clusters=far 1`" in site.submit("seeds=2") and len(site.tasks) == 2


def test_one_run_follows_tasks_on_two_clusters(project, site, monkeypatch):
    site.submit("seeds=1")
    monkeypatch.setenv("SLURM_CLUSTERS", "far")
    assert "`scancel 1; scancel --clusters=far 1`" in site.submit("seeds=2")
    assert project.bench("clean").status == 0  # The tasks need their snapshots.
    site.run("seeds=2")
    assert [entry["cluster"] for entry in site.tasks] == ["home", "far"]


def test_a_misspelt_cluster_does_not_stop_the_next_run(site):
    assert "'faar' can't be reached" in site.run("seeds=1", "slurm.clusters=faar", status=2)
    assert "submitted 1 job" in site.submit("seeds=1")


@pytest.mark.parametrize(
    ("limits", "words", "at_once"),
    [
        ({"array_size": 2}, [], 3),
        ({"array_size": 2}, ["jobs=1"], 1),
        ({"array_size": 0}, ["jobs=2"], 2),
        ({"submit_limit": 2}, [], 2),
    ],
)
def test_every_task_is_submitted_once_within_the_sites_limits(project, site, limits, words, at_once):
    site.set(**limits)
    err = site.run("seeds=3", *words)
    assert sorted(call["seed"] for call in project.calls()) == [1, 2, 3] and len(site.tasks) == 3
    assert site.most_at_once == at_once
    assert err.count("keep this command running") == (at_once < 3)


def test_a_queue_that_takes_no_task_is_bad_input(site):
    site.set(submit_limit=0)
    assert "Slurm takes no more of your jobs" in site.run("seeds=2", status=2)


def test_preemptions_do_not_use_up_the_three_attempts(project, site):
    def logged_and_forgotten():
        line = "slurmstepd: error: *** JOB 1 ON n1 CANCELLED AT 2024-01-01T00:00:00 DUE TO PREEMPTION ***"
        site.file(site.live[0], "0_log.out").write_text(line)
        site.end_first(state="FAILED")

    def crashed():
        site.end_first(state="FAILED")

    turns = [
        crashed,
        logged_and_forgotten,
        lambda: site.end_first(state="PREEMPTED"),
        crashed,
        lambda: site.end_first(state="FAILED", preempted="2024-01-01T00:00:00"),  # It ended in its GraceTime.
        crashed,
    ]
    site.turn = lambda: turns.pop(0)()
    err = site.run("seeds=1", "slurm.clusters=far", status=1)
    assert len(site.tasks) == 6 and err.count("was pre-empted, so it is submitted again") == 3
    assert "its task ended 3 times without a result" in err


def test_a_task_is_not_preempted_for_ever(site, monkeypatch):
    monkeypatch.setattr(attempts, "MAX_REQUEUES", 4)
    site.turn = lambda: site.end_first(state="PREEMPTED")
    assert "its task was pre-empted 5 times" in site.run("seeds=1", status=1)
    assert len(site.tasks) == 5


def test_a_task_that_is_submitted_again_counts_towards_jobs(site):
    turns = [lambda: site.end_first(state="PREEMPTED"), *[site.run_first] * 3]
    site.turn = lambda: turns.pop(0)()
    site.run("seeds=3", "jobs=1")
    assert site.most_at_once == 1 and len(site.tasks) == 4
