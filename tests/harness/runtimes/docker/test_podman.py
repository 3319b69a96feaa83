"""Podman says through Docker's API that it has no limits on cgroup v2, so its own API is asked."""

import json
import socketserver
import tempfile
import threading
from http.server import BaseHTTPRequestHandler

import pytest

from umtbench.common.errors import InputError
from umtbench.runtimes.docker.engine import check_limits, connect

INFO = {"BuildahVersion": "1.39.3", "CgroupVersion": "2", "CpuCfsQuota": False, "MemoryLimit": False}


@pytest.fixture
def podman(monkeypatch):
    """Returns a client of an engine that has these cgroup controllers."""
    replies = {"/version": {"ApiVersion": "1.41"}, "/v1.41/info": INFO}

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            body = json.dumps(replies[self.path]).encode()
            self.wfile.write(b"HTTP/1.0 200 OK\r\nContent-Length: %d\r\n\r\n%s" % (len(body), body))

    def with_controllers(*names):
        replies["/v3.0.0/libpod/info"] = {"host": {"cgroupControllers": names}}
        return connect()

    with (
        tempfile.TemporaryDirectory() as folder,
        socketserver.UnixStreamServer(f"{folder}/s", Handler) as server,
    ):
        monkeypatch.setenv("DOCKER_HOST", f"unix://{folder}/s")
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield with_controllers
        server.shutdown()


def test_only_a_controller_that_is_needed_and_missing_is_refused(podman):
    check_limits(podman("cpu", "memory", "pids"), memory=True)
    check_limits(podman("cpu", "pids"), memory=False)
    with pytest.raises(InputError, match=r"cannot limit a container's memory; .* delegated"):
        check_limits(podman("cpu", "pids"), memory=True)
    with pytest.raises(InputError, match="cannot limit a container's cpu; "):
        check_limits(podman("memory", "pids"), memory=True)
