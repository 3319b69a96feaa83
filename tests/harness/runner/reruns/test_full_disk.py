"""A job that fills the disk fails alone, and frees its space."""

import pytest

from umtbench.runner import scheduler
from umtbench.runner.execution import commands

# Seed 1 fills the disk. The other seed saves a checkpoint, and fails while the disk is full.
TRAIN = """
import glob
def full():
    return glob.glob(sys.argv[1] + "/../../../*/work/model/big")
open(sys.argv[1] + "/k", "a").write("x")
if sys.argv[3] == "1":
    open(sys.argv[2] + "/big", "w").write("x" * 10**6)
    open(sys.argv[1] + "/big", "w").write("x" * 10**6)
    while not os.path.exists(SAW_FULL_DISK):
        time.sleep(0.02)
    sys.exit(STATUS)
while not (full() or os.path.exists(SAW_FULL_DISK)):
    time.sleep(0.02)
if not os.path.exists(SAW_FULL_DISK):
    os.mkdir(SAW_FULL_DISK)
    sys.exit("OSError: [Errno 28] No space left on device")
"""


@pytest.mark.parametrize(("resumes", "status", "attempts"), [(None, 0, 1), (True, 1, 2)])
def test_a_job_that_runs_while_another_fills_the_disk_still_gets_its_result(
    system, project, monkeypatch, resumes, status, attempts
):
    monkeypatch.setattr(scheduler, "available_cores", lambda: 2)
    monkeypatch.setattr(commands, "is_disk_full", lambda _: any(project.root.glob("runs/*/*/work/model/big")))
    train = TRAIN.replace("SAW_FULL_DISK", repr(str(project.root / "saw"))).replace("STATUS", str(status))
    system.write('K = len(open(sys.argv[3] + "/k").read())', train=train, resumes=resumes)
    project.run("seeds=2", "jobs=2", status=1)
    assert system.values() == [None, attempts]
    assert project.rows()[0]["error"] == "the disk filled up while it ran"
    assert not list(project.root.rglob("big"))
