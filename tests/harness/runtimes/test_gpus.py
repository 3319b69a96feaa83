"""Assigning GPUs to jobs, with a fake nvidia-smi. No test here uses a real one."""

from pathlib import Path

import pytest

from umtbench.common.processes import available_cores
from umtbench.runtimes.apptainer import gpu_devices
from umtbench.runtimes.docker import confinement


def test_without_a_gpu_the_message_says_what_to_do(project, fake_gpus):
    fake_gpus(0)
    message = project.refused("gpus=1")
    assert "toy needs 1 GPU for each job, and 0 can be seen" in message
    assert "pass gpus=0" in message


@pytest.mark.parametrize(("cards", "keys", "given"), [(0, [], 0), (2, [], 1), (2, ["gpus=0"], 0)])
def test_auto_gives_one_gpu_if_there_is_one(project, fake_gpus, cards, keys, given):
    fake_gpus(cards)
    project.manifest(resources={"gpus": "auto"})
    project.run("seeds=1", *keys)
    assert [row["gpus"] for row in project.rows()] == [given]


def test_cuda_visible_devices_narrows_the_choice(project, fake_gpus, monkeypatch):
    fake_gpus(3)
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "2")
    assert "1 can be seen" in project.refused("gpus=2")
    project.run("gpus=1", "seeds=1")
    assert [call["gpus"] for call in project.calls()] == ["GPU-2abc"]


@pytest.mark.skipif(available_cores() < 2, reason="needs two cores")
def test_parallel_jobs_have_a_gpu_each(project, fake_gpus):
    fake_gpus(2)
    run = project.start("gpus=1", "seeds=3", "system.fault=wait")
    project.wait_for(lambda: len(project.calls()) >= 2)
    assert sorted(call["gpus"] for call in project.calls()) == ["GPU-0abc", "GPU-1abc"]
    project.end_waiting()
    assert run.wait() == 0
    assert [row["gpus"] for row in project.rows()] == [1, 1, 1]


@pytest.mark.containers
def test_without_the_nvidia_runtime_the_message_says_what_to_do(engine, stranger, fake_gpus, monkeypatch):
    fake_gpus(1)
    monkeypatch.setattr("umtbench.runtimes.docker.engine.has_nvidia_runtime", lambda _: False)
    assert "install the NVIDIA Container Toolkit" in stranger.refused("runtime=docker", "gpus=1")


@pytest.mark.containers
def test_the_engine_is_asked_for_the_gpu_of_the_job(engine, stranger, fake_gpus, monkeypatch):
    fake_gpus(1)
    created, create = [], confinement.create
    monkeypatch.setattr("umtbench.runtimes.docker.engine.has_nvidia_runtime", lambda _: True)
    monkeypatch.setattr(confinement, "create", lambda *args: created.append(create(*args)) or created[-1])
    stranger.run("runtime=docker", "gpus=1", status=1)  # No engine has this card.

    [details] = [container.attrs for container in created]
    [request] = details["HostConfig"]["DeviceRequests"]
    assert (request["Driver"], request["DeviceIDs"]) == ("nvidia", ["GPU-0abc"])
    assert details["Args"][-1] == "cuda"
    assert "the Docker engine failed" in stranger.rows()[0]["error"]


@pytest.fixture
def device_files(project, fake_gpus, monkeypatch):
    fake_gpus(3)
    for name in ("nvidia4", "nvidia5", "nvidia6", "nvidiactl", "nvidia-uvm"):
        project.write(f"dev/{name}", "")
    monkeypatch.setattr(gpu_devices, "DEVICES", project.root / "dev")


def test_the_device_files_of_other_cards_are_found_by_their_minor_numbers(device_files):
    def others(*uuids):
        return [path.name for path in gpu_devices.other_devices(uuids)]

    assert others("GPU-1abc") == ["nvidia4", "nvidia6"]
    assert others("GPU-2abc", "GPU-0abc") == ["nvidia5"]
    assert others() == []


@pytest.mark.apptainer
def test_apptainer_gives_a_job_its_gpu_and_locks_the_others(stranger, image_store, fake_gpus, monkeypatch):
    fake_gpus(2)
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "1")
    # /dev/zero stands in for another card, since Apptainer puts it in the container as it does those.
    monkeypatch.setattr(
        "umtbench.runtimes.apptainer.confinement.other_devices",
        lambda uuids: [Path("/dev/zero")] * len(uuids),
    )
    stranger.run("runtime=apptainer", "gpus=1", "system.act=devices")
    stats = stranger.rows()[0]["stats"]
    assert (stats["device"], stats["gpus"]) == ("cuda", "GPU-1abc")
    assert "null" in stats["devices"] and "zero" not in stats["devices"]
    assert stats["nvidia-smi"] == "/usr/bin/nvidia-smi"  # `--nv` mounts it.

    stranger.run("runtime=apptainer", "system.act=devices", "out=cpu")
    stats = stranger.rows(out="cpu")[0]["stats"]
    assert (stats["device"], stats["gpus"], stats["nvidia-smi"]) == ("cpu", None, None)
    assert "zero" in stats["devices"]
