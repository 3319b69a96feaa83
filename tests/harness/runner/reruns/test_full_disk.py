"""A job that fills the disk fails alone, and gives its space back."""

import pytest

from umtbench.runner import contract, scheduler

# Seed 1 takes all the room. Any other fails while it has, after keeping a checkpoint.
TRAIN = """
import glob
def full():
    return glob.glob(sys.argv[1] + "/../../../*/work/model/big")
open(sys.argv[1] + "/k", "a").write("x")
if sys.argv[3] == "1":
    open(sys.argv[2] + "/big", "w").write("x" * 10**6)
    open(sys.argv[1] + "/big", "w").write("x" * 10**6)
    while not os.path.exists(MET):
        time.sleep(0.02)
    sys.exit(STATUS)
while not (full() or os.path.exists(MET)):
    time.sleep(0.02)
if not os.path.exists(MET):
    os.mkdir(MET)
    sys.exit("OSError: [Errno 28] No space left on device")
"""


@pytest.mark.parametrize(("resumes", "status", "attempts"), [(None, 0, 1), (True, 1, 2)])
def test_the_job_beside_it_keeps_its_result(counter, project, monkeypatch, resumes, status, attempts):
    monkeypatch.setattr(scheduler, "available_cores", lambda: 2)
    monkeypatch.setattr(contract, "is_full", lambda _: any(project.root.glob("runs/*/*/work/model/big")))
    train = TRAIN.replace("MET", repr(str(project.root / "met"))).replace("STATUS", str(status))
    counter.write('K = len(open(sys.argv[3] + "/k").read())', train=train, resumes=resumes)
    project.run("seeds=2", "jobs=2", status=1)
    assert counter.values() == [None, attempts]
    assert project.rows()[0]["error"] == "the disk filled up while it ran"
    assert not list(project.root.rglob("big"))
