"""Building or finding a system's image, and what it means for a job's identity."""

import io
import os
import uuid

import pytest

pytestmark = [pytest.mark.containers, pytest.mark.usefixtures("engine")]


@pytest.fixture
def build_image(engine):
    """Builds a bare image, with no WORKDIR and none of the system's files, always under one name."""
    name = f"umtbench-test/ready:{uuid.uuid4().hex}"
    base = os.environ.get("BENCH_BASE_IMAGE") or "python:3.11-slim-bookworm"

    def build(flavour):
        recipe = f'FROM {base}\nENV FLAVOUR={flavour}\nENTRYPOINT ["false"]\n'
        return name, engine.images.build(fileobj=io.BytesIO(recipe.encode()), tag=name, rm=True)[0].id

    yield build
    engine.images.remove(name)


def test_an_image_rebuilt_under_the_same_tag_runs_the_job_again(stranger, build_image):
    name, first = build_image("first")
    stranger.manifest(image=name)
    stranger.run()
    [row] = stranger.rows()
    assert (row["runtime"], row["image"], row["stats"]["flavour"]) == ("docker", first, "first")
    assert "1 finished already, 0 to run" in stranger.run().err

    _, second = build_image("second")
    stranger.run()
    assert [(row["image"], row["stats"]["flavour"]) for row in stranger.rows()] == [(second, "second")]


def test_only_a_change_of_code_or_of_a_build_argument_runs_it_again(stranger):
    stranger.run("runtime=docker")
    stranger.manifest(description="Other words.")
    (stranger.root / "toy/stranger.py").touch()
    assert "0 to run" in stranger.run("runtime=docker").err

    assert "1 to run" in stranger.run("runtime=docker", "build.FLAVOUR=mint").err
    assert stranger.rows()[0]["stats"]["flavour"] == "mint"
    stranger.write("toy/table.txt", "new")
    assert "1 to run" in stranger.run("runtime=docker").err


@pytest.mark.parametrize(
    ("fault", "cause"),
    [("RUN echo no such $((6 * 7)) && exit 4", "no such 42"), ("NONSENSE", "unknown instruction")],
)
def test_a_failed_build_shows_its_last_lines_and_fails_only_its_own_jobs(stranger, fault, cause):
    stranger.manifest("broken", name="broken")
    stranger.write("broken/Dockerfile", (stranger.root / "toy/Dockerfile").read_text() + fault)
    assert cause in stranger.run("runtime=docker", "system=broken,toy", status=1).err
    broken, working = stranger.rows()
    assert (broken["status"], broken["failed_step"], working["status"]) == ("failed", "build", "ok")
    assert cause in broken["error"] + broken["log_tail"]


@pytest.fixture
def prebuilt(engine, stranger):
    """Builds the stranger's folder with these last Dockerfile lines, and names the result as its `image`."""
    name = f"umtbench-test/ready:{uuid.uuid4().hex}"

    def build(*lines):
        base = os.environ.get("BENCH_BASE_IMAGE") or "python:3.11-slim-bookworm"
        stranger.write("toy/Dockerfile", [f"FROM {base}", "WORKDIR /system", *lines])
        engine.images.build(path=str(stranger.root / "toy"), tag=name, rm=True)
        stranger.manifest(image=name)

    yield build
    engine.images.remove(name)


def test_an_image_with_another_version_of_the_script_is_refused(stranger, prebuilt):
    prebuilt("COPY . .")
    stranger.run()
    script = (stranger.root / "toy/stranger.py").read_text()
    for edited in (script + "\n", script.replace('"en"', '"de"')):
        stranger.write("toy/stranger.py", edited)
        assert "stranger.py differs between" in stranger.refused()


def test_a_module_that_the_image_lacks_runs_from_the_folder(stranger, prebuilt):
    prebuilt()
    stranger.manifest(
        train="true", translate="{python} -m stranger translate {params} {model} {stats} {input} {output}"
    )
    stranger.run()
    assert stranger.rows()[0]["bleu"] == pytest.approx(100)


def test_a_volume_of_the_image_is_read_only_and_leaves_nothing_behind(engine, stranger, prebuilt):
    prebuilt("RUN mkdir -m 777 /data && echo heavy >/data/w.txt", "VOLUME /data/ /tmp")
    before = {volume.name for volume in engine.volumes.list()}
    stranger.run("system.act=read", "system.path=/data/w.txt")
    assert {"read": "heavy\n", "can_write": False}.items() <= stranger.rows()[0]["stats"].items()
    assert {volume.name for volume in engine.volumes.list()} <= before


def test_a_memory_cap_below_the_minimum_of_the_engine_is_refused(stranger):
    assert "under 6 MiB" in stranger.refused("runtime=docker", "memory=1MB")
