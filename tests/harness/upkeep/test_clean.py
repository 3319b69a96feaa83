"""`bench clean`."""

import json
import os

from umtbench.upkeep.clean import clean_results
from umtbench.upkeep.settings import CleanSettings

MEGABYTE = 2**20


def clean(**keys):
    return clean_results(CleanSettings(**keys))


def megabytes(sizes):
    return {kind: round(size / MEGABYTE) for kind, size in sizes.items() if size > MEGABYTE / 2}


def fill(path, size):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(os.urandom(size * MEGABYTE))
    return path


def test_only_a_key_deletes_what_training_made(project, upkeep):
    upkeep.run("system.fault=blank")
    old_model, [old_row] = upkeep.model(), project.rows()
    upkeep.run("metrics=chrf++")
    job, model, rows = upkeep.job(), upkeep.model(), project.rows()
    fill(old_model / "weights", 1)
    os.link(fill(model / "weights", 2), model / "same-weights")
    fill(upkeep.runs / "caches" / job["cache"] / "cache/embeddings", 3)
    fill(model.with_name("model-copy") / "weights", 4)
    unused = fill(upkeep.runs / f"text/{'0' * 20}.txt", 5)
    mine = [project.write(f"runs/{name}/notes.txt", "mine") for name in (".", "text", "scores", "snapshots")]
    mine += [project.write(old_model.parents[1] / name, "mine") for name in ("notes.txt", "logs/mine.log")]
    upkeep.age()
    recent = project.write(f"runs/text/{'1' * 20}.txt", "an import has yet to name this")

    planned = clean(dry_run=True)
    assert megabytes(planned.freed) == {"temporary files": 4, "unused text": 5} and unused.exists()
    assert megabytes(planned.available) == {"superseded": 1, "models": 3, "caches": 3}
    assert clean() == planned and recent.exists() and not unused.exists()
    outcome = json.loads((upkeep.runs / "jobs" / job["id"] / "outcome.json").read_text())
    assert (upkeep.runs / f"text/{outcome['tests'][0]['added']['chrf++']['statistics']['id']}.txt").exists()
    assert "preparing" not in upkeep.run().err and len(project.calls("translate")) == 2
    assert (old_model / "weights").exists() and (upkeep.runs / old_row["output"]).exists()

    out = upkeep("clean", "superseded=true").out
    assert old_row["job"] in out and "superseded jobs   1 MB" in out and "models=true" in out
    assert not old_model.exists() and not (upkeep.runs / old_row["output"]).exists()
    upkeep.translate(job["id"])
    assert megabytes(clean(models=True, caches=True).freed) == {"models": 2, "caches": 3}
    upkeep.translate(job["id"], status=2)
    assert project.rows() == rows and all(path.exists() for path in mine)


def test_links_are_not_followed_and_a_cache_that_a_model_links_to_stays(project, upkeep):
    upkeep.run()
    model, cache = upkeep.model(), upkeep.runs / "caches" / upkeep.job()["cache"] / "cache"
    outside = [project.write(f"outside/{name}", "mine") for name in ("work/model/a", f"{'0' * 20}.json")]
    (upkeep.runs / "trainings" / ("0" * 20)).symlink_to(project.root / "outside")
    (upkeep.runs / "scores").rename(project.root / "scores")
    (upkeep.runs / "scores").symlink_to(project.root / "outside")
    os.utime(outside[1], (0, 0))
    (model / "outside").symlink_to(project.root / "outside")
    (model / "vectors").symlink_to(project.write(cache / "vectors", "vectors"))
    clean(caches=True, superseded=True)
    assert (model / "vectors").read_text() == "vectors"
    clean(caches=True, models=True)
    assert not model.exists() and not cache.exists()
    assert set(upkeep.files("outside")) == set(outside)


def test_a_superseded_job_stays_if_it_is_imported_or_the_only_finished_one(project, upkeep):
    upkeep.imported()
    [imported] = project.rows()
    upkeep.run()
    first = upkeep.job()["id"]
    upkeep.run("system.fault=exit", status=1)
    checkpoints = upkeep.model()
    upkeep.age()
    assert "keeps 2 superseded jobs" in upkeep("clean", "superseded=true", "models=true").err
    assert (checkpoints / "seed").exists()
    upkeep("remove", "status=failed")
    assert upkeep.job()["id"] == first and clean(superseded=True).removed == {}
    upkeep("remove", "system=toy")
    assert project.rows() == [imported] and (upkeep.runs / imported["output"]).exists()


def test_the_text_of_a_removed_cell_goes_but_that_of_a_sweep_stays(project, upkeep):
    project.suite({"condition": "parallel"})
    upkeep.run()
    source = upkeep.runs / "text" / f"{upkeep.job()['data']['training']['trg']['id']}.txt"
    upkeep("remove", "system=toy")
    project.suite(sweep={"axes": {"lines": 20}})
    words = "run", "suite=suite.yaml", "system=toy", "baselines=false"
    upkeep(*words)
    upkeep.age()
    assert source.exists()
    clean()
    assert not source.exists() and "preparing" not in upkeep(*words).err
