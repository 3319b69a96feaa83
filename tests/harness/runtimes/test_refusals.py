"""Runs that are refused before the engine is used."""

import os

import pytest


@pytest.fixture(autouse=True)
def no_engine(project, monkeypatch):
    monkeypatch.setenv("DOCKER_HOST", f"unix://{project.root}/none.sock")


def test_without_an_engine_the_message_says_what_to_do(stranger):
    message = stranger.refused("runtime=docker")
    assert "cannot reach a Docker engine at unix://" in message
    assert "start Docker or set DOCKER_HOST" in message


def test_a_system_needs_a_dockerfile_or_an_image(project):
    assert "neither a Dockerfile nor an `image`" in project.refused("runtime=docker")


def test_an_unknown_build_argument_gets_the_nearest_match(stranger):
    assert "FLAVOUR" in stranger.refused("runtime=docker", "build.FLAVOR=mint")
    assert "without runtime=docker" in stranger.refused("build.FLAVOUR=mint")


@pytest.mark.parametrize("key", ["assets", "depends", "base", "image"])
def test_a_manifest_cannot_get_files_outside_its_folder(stranger, key):
    stranger.write("private/Dockerfile", "secret")
    stranger.manifest(**{key: "../private"})
    assert f"pass allow={stranger.root / 'private'}" in stranger.refused("runtime=apptainer")


def test_a_link_cannot_get_files_outside_the_folder(stranger):
    (stranger.root / "toy/innocent.txt").symlink_to(stranger.write("private/key", "secret"))
    assert "lies outside the system's folder" in stranger.refused("runtime=docker")


@pytest.mark.parametrize(("key", "runtime_name"), [("assets", "docker"), ("image", "apptainer")])
def test_references_are_never_shared_even_if_allowed(stranger, key, runtime_name):
    stranger.run()
    for path in ("../test.en", "..", "../runs/text"):
        stranger.manifest(**{key: path})
        assert "which no container is given" in stranger.refused(f"runtime={runtime_name}", "allow=.")


def test_an_asset_may_hold_no_pipe_and_no_link_out_of_it(stranger):
    stranger.manifest(assets=["weights"])
    weights = stranger.write("toy/weights/w.txt", "heavy").parent
    os.mkfifo(weights / "pipe")
    assert "is a socket, pipe or device" in stranger.refused("runtime=docker")
    (weights / "pipe").unlink()
    (weights / "link").symlink_to("../../test.en")
    assert "is a link that would lead nowhere" in stranger.refused("runtime=docker")


def test_images_are_a_folder_and_only_for_apptainer(stranger):
    assert "is not a folder" in stranger.refused("images=nowhere", "dry_run=true")
    assert "images= is for runtime=apptainer" in stranger.refused("images=.", "runtime=local")


@pytest.mark.parametrize("command", ["run", "check", "pack"])
def test_a_container_gets_the_network_only_if_the_user_allows_it(stranger, command):
    stranger.manifest(network=True)
    words = {"run": ["suite=suite.yaml", "runtime=docker"], "check": ["runtime=apptainer"]}
    finished = stranger.bench(command, "system=toy", *words.get(command, ["suite=suite.yaml"]))
    assert finished.status == 2
    assert "`network: true`" in finished.err and "pass allow_network=true" in finished.err
    assert not (stranger.root / "runs").exists()
