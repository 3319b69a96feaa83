"""docker-compose.yml, used as its first lines say. The workspace has another path inside the containers."""

import json
import os
import socket
import subprocess
import uuid
from pathlib import Path

import pytest
import requests

from umtbench.api import load_results

pytestmark = pytest.mark.containers

PRODUCT = Path(__file__).resolve().parents[2] / "docker-compose.yml"
OWNER = (4321, 4322) if os.geteuid() == 0 else (os.geteuid(), os.getegid())

# The tests' engine may have no bridge. Only the download and the server need a network at all.
OVERRIDE = """\
services:
  run: {network_mode: none}
  bench: {network_mode: host}
  serve:
    network_mode: host
    ports: !reset []
    command: [--bind, 127.0.0.1, "${BENCH_PORT}"]
"""


class Compose:
    def __init__(self, folder, engine_socket):
        self.workspace = folder / "a workspace"
        self.workspace.mkdir(mode=0o700)
        os.chown(self.workspace, *OWNER)
        self.override = folder / "override.yml"
        self.override.write_text(OVERRIDE)
        with socket.create_server(("127.0.0.1", 0)) as probe:
            self.port = probe.getsockname()[1]
        self.environment = os.environ | {
            "COMPOSE_PROJECT_NAME": f"umtbench-test-{uuid.uuid4().hex[:8]}",
            "DOCKER_BUILDKIT": "0",  # The harness's builder, whose cache holds the compiler.
            "BENCH_DOCKER_SOCKET": engine_socket,
            "BENCH_WORKSPACE": str(self.workspace),
            "BENCH_PORT": str(self.port),
            "BENCH_REPORT": "",
            "BENCH_USER": "",
        }

    def __call__(self, *words, status=0, overridden=True, **variables):
        files = ["--file", PRODUCT, *(["--file", self.override] if overridden else [])]
        command = ["docker", "compose", "--env-file", os.devnull, *files, *words]
        process = subprocess.run(
            command,
            env=self.environment | variables,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
        )
        assert process.returncode == status, process.stdout + process.stderr
        return process


@pytest.fixture(scope="module")
def compose(engine, tmp_path_factory):
    scheme, _, engine_socket = os.environ["DOCKER_HOST"].partition("://")
    if scheme != "unix":
        pytest.skip("Compose mounts the engine's socket, so DOCKER_HOST must be unix://PATH")
    if subprocess.run("docker compose version", shell=True, capture_output=True).returncode:
        pytest.skip("`docker compose` is not installed")
    compose = Compose(tmp_path_factory.mktemp("compose"), engine_socket)
    compose("build")
    yield compose
    compose("down", "--remove-orphans")
    # Its layers stay, for the next build.
    engine.images.remove(compose.environment["COMPOSE_PROJECT_NAME"] + "-harness", noprune=True)


@pytest.fixture(scope="module")
def runs(compose):
    compose("run", "--rm", "bench", "data", "suite=smoke", "fetch=true")
    compose(
        "run", "--rm", "run", "suite=smoke", "system=artetxe", "seeds=1", "cells=*/disjoint/*,*/supervised/*"
    )
    return compose.workspace / "runs"


def test_the_smoke_suite_runs_in_sibling_containers(runs):
    rows = load_results(runs)
    assert {(row.status, row.runtime) for row in rows} == {("ok", "docker")}
    assert {row.system for row in rows} == {"artetxe", "pbsmt", "copy"}
    [ceiling] = [row for row in rows if row.system == "pbsmt" and row.final]
    assert ceiling.bleu > ceiling.floor_bleu
    scored = {row.condition for row in rows if row.system == "artetxe" and row.final and row.bleu > 0}
    assert scored == {"disjoint"}


def test_artetxe_goes_through_its_stages_in_its_container(runs):
    job = ("artetxe", "disjoint", 1)
    rows = [row for row in load_results(runs) if (row.system, row.condition, row.seed) == job]
    [final] = [row for row in rows if row.final]
    assert len({row.stage for row in rows}) > 2
    assert final.bleu > 0
    assert final.bli > 0


def test_the_owner_of_the_workspace_owns_every_file(compose, runs):
    written = [path.lstat() for path in compose.workspace.rglob("*")]
    assert {(stat.st_uid, stat.st_gid) for stat in written} == {OWNER}


def test_the_report_is_rendered_and_served_and_the_rest_is_not(compose, runs):
    page = runs / "report/index.html"
    page.unlink()
    compose("run", "--rm", "report")
    assert "artetxe" in page.read_text(encoding="utf-8")

    compose("up", "--detach", "serve")
    with requests.Session() as browser:
        browser.trust_env = False
        retries = requests.adapters.Retry(connect=60, backoff_factor=0.1, backoff_max=1)
        browser.mount("http://", requests.adapters.HTTPAdapter(max_retries=retries))
        address = f"http://127.0.0.1:{compose.port}"
        assert browser.get(address, timeout=60).content == page.read_bytes()
        assert browser.get(f"{address}/runs", timeout=60).status_code == 404


def test_only_localhost_is_served_and_only_runners_get_the_socket_or_a_gpu(compose):
    config = compose("--profile", "*", "config", "--format", "json", overridden=False)
    services = json.loads(config.stdout)["services"]
    assert services["run"]["command"] == ["suite=smoke", "system=artetxe"]
    ports = [
        (name, port["host_ip"]) for name, service in services.items() for port in service.get("ports", [])
    ]
    assert ports == [("serve", "127.0.0.1")]
    mounts = {name: {volume["target"] for volume in service["volumes"]} for name, service in services.items()}
    assert {name for name in services if mounts[name] != {"/work"}} == {"run", "run-gpu", "bench"}
    assert [(name, service["profiles"]) for name, service in services.items() if "deploy" in service] == [
        ("run-gpu", ["gpu"])
    ]


def test_bench_user_overrides_the_owner_and_must_be_numbers(compose):
    identity = ("run", "--rm", "--entrypoint", "as-owner", "report", "id")
    assert compose(*identity, BENCH_USER="5001:5002").stdout.split()[:2] == ["uid=5001", "gid=5002"]
    assert "BENCH_USER is 'me'; give two numbers" in compose(*identity, BENCH_USER="me", status=2).stderr
