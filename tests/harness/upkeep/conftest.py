import json
import os
import time

import pytest


class Upkeep:
    def __init__(self, project):
        self.project, self.runs = project, project.root / "runs"

    def __call__(self, *words, status=0):
        finished = self.project.bench(*words)
        assert finished.status == status, finished.err
        return finished

    def run(self, *words, status=0):
        seeds = [] if any(word.startswith("seeds=") for word in words) else ["seeds=1"]
        return self.project.run("baselines=false", *seeds, *words, status=status)

    def imported(self, *words):
        """Import the source of the test as an output of the system `toy`."""
        self.project.write("outputs/news.txt", (self.project.root / "test.fr").read_text().upper())
        self("import", "suite=suite.yaml", "system=toy", "outputs=outputs", *words)

    def states(self, *words):
        return json.loads(self("status", "format=json", *words).out)["jobs"]

    def job(self, out="runs", **wanted):
        """The stored record of the one current job that matches."""
        [job_id] = {row["job"] for row in self.project.rows(out, **wanted)}
        return json.loads((self.project.root / out / "jobs" / job_id / "job.json").read_text())

    def model(self, out="runs", **wanted):
        return self.project.root / out / "trainings" / self.job(out, **wanted)["training"] / "work/model"

    def translate(self, job_id, out="runs", status=0):
        return self("translate", f"job={job_id}", "input=test.fr", f"out={out}", status=status)

    def files(self, out="runs"):
        """The content of each file, by its path."""
        paths = (self.project.root / out).rglob("*")
        return {path: path.read_bytes() for path in paths if path.is_file() and not path.is_symlink()}

    def age(self):
        """Make every file two hours old."""
        for path in self.runs.rglob("*"):
            os.utime(path, (time.time() - 7200,) * 2, follow_symlinks=False)

    def rewrite(self, path, change):
        record = json.loads(path.read_text())
        change(record)
        path.write_text(json.dumps(record))


@pytest.fixture
def upkeep(project):
    return Upkeep(project)
