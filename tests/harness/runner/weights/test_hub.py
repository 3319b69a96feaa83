"""Weights from the hub. All but the last test use a mock of it on loopback."""

import hashlib
import json
import re
import socket
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import urlsplit

import pytest

TOKEN = "hf_secretsecret"
FIRST, SECOND = "a" * 40, "b" * 40
FILES = {"config.json": "{}", "model.bin": "first weights", "onnx/model.onnx": "other", ".gitattributes": "*"}
_API = re.compile(r"/api/models/(\w+/\w+)(?:/(revision|tree)/(\w+))?")
_FILE = re.compile(r"/(\w+/\w+)/(resolve)/(\w+)/(.*)")


class _Hub(BaseHTTPRequestHandler):
    """Every model has the server's commits. Anyone may list owner/gated, but its files need the token."""

    def do_GET(self):
        hub, path = self.server, urlsplit(self.path).path
        hub.requests.append(path)
        name, action, revision, *file = (_API.fullmatch(path) or _FILE.fullmatch(path)).groups()
        commit = hub.main if revision in (None, "main") else revision
        if hub.is_down:
            self.close_connection = True
        elif name == "owner/absent":
            self._answer(401, "", {"X-Error-Code": "RepoNotFound"})
        elif commit not in hub.commits:
            self._answer(404, "", {"X-Error-Code": "RevisionNotFound"})
        elif file and name == "owner/gated" and self.headers["Authorization"] != f"Bearer {TOKEN}":
            self._answer(401, "", {"X-Error-Code": "GatedRepo"})
        elif file:
            content = hub.commits[commit][file[0]]
            self._answer(200, content, {"X-Repo-Commit": commit, "ETag": _blob(content)})
        elif action == "tree":
            files = hub.commits[commit].items()
            tree = [{"type": "file", "path": n, "size": len(text), "oid": _blob(text)} for n, text in files]
            self._answer(200, json.dumps(tree), {})
        else:
            siblings = [{"rfilename": name} for name in hub.commits[commit]]
            self._answer(200, json.dumps({"id": name, "sha": commit, "siblings": siblings}), {})

    do_HEAD = do_GET

    def _answer(self, status, body, headers):
        self.send_response(status)
        for name, value in (headers | {"Content-Length": len(body)}).items():
            self.send_header(name, str(value))
        self.end_headers()
        if self.command == "GET":
            self.wfile.write(body.encode())

    def log_message(self, *_):
        pass


def _blob(content):
    return hashlib.sha1(content.encode()).hexdigest()


@pytest.fixture
def hub(project, monkeypatch):
    from huggingface_hub import constants

    def only_loopback(host, *rest, resolve=socket.getaddrinfo, **keys):
        assert host == "127.0.0.1"
        return resolve(host, *rest, **keys)

    monkeypatch.setattr(socket, "getaddrinfo", only_loopback)
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    monkeypatch.delenv("HF_TOKEN", raising=False)
    with ThreadingHTTPServer(("127.0.0.1", 0), _Hub) as server:
        server.commits, server.main, server.requests, server.is_down = {FIRST: FILES}, FIRST, [], False
        url = f"http://127.0.0.1:{server.server_port}"
        # The library reads its variables only once, when it is imported.
        settings = {
            "ENDPOINT": url,
            "HUGGINGFACE_CO_URL_TEMPLATE": url + "/{repo_id}/resolve/{revision}/{filename}",
            "HF_HUB_CACHE": str(project.root / "hub"),
            "HF_TOKEN_PATH": str(project.root / "no-token"),
            "HF_HUB_OFFLINE": False,
            "HF_HUB_DISABLE_TELEMETRY": True,
        }
        for name, value in settings.items():
            monkeypatch.setattr(constants, name, value)
        server.go_offline = lambda: monkeypatch.setattr(constants, "HF_HUB_OFFLINE", True)
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield server
        server.shutdown()


def test_a_model_is_fetched_once_and_then_needs_no_network(pretrained, hub):
    assert "owner/tiny on the hub" in pretrained.run("dry_run=true").out
    assert hub.requests == []
    pretrained.run()
    [row] = pretrained.rows()
    assert row["stats"]["files"] == {"config.json": "{}", "model.bin": "first weights"}
    assert (row["weights"], row["weights_revision"], row["warnings"]) == ("owner/tiny", FIRST, [])
    assert not any("onnx" in path for path in hub.requests)
    assert "on the hub" not in pretrained.run("dry_run=true").out

    hub.is_down = True
    ran = pretrained.run().err
    assert f"using the cached owner/tiny, at commit {FIRST}" in ran
    assert "1 finished already" in ran
    hub.requests.clear()
    assert "1 finished already" in pretrained.run(f"system.model=owner/tiny@{FIRST}").err
    hub.go_offline()
    assert "1 finished already" in pretrained.run().err
    assert hub.requests == []


def test_a_job_runs_again_only_if_a_commit_changes_its_files(pretrained, hub):
    pretrained.run()
    hub.commits[SECOND], hub.main = FILES | {"README.md": "new"}, SECOND
    assert "1 finished already" in pretrained.run().err
    assert (
        "1 finished already"
        in pretrained.run(f"system.model=./hub/models--owner--tiny/snapshots/{FIRST}").err
    )
    hub.commits["c" * 40], hub.main = FILES | {"model.bin": "other weights"}, "c" * 40
    assert "the weights changed" in pretrained.run().err
    assert pretrained.bench("submit", "to=board").status == 0
    [path] = pretrained.root.glob("board/*/submission.json")
    assert json.loads(path.read_text())["command"].endswith(f" system.model=owner/tiny@{hub.main}")


@pytest.mark.parametrize(("extra", "given"), [({}, "model.bin"), ({"a.safetensors": "new"}, "a.safetensors")])
def test_a_fallback_is_fetched_only_for_a_model_that_lacks_the_first_choice(pretrained, hub, extra, given):
    hub.commits[FIRST] = FILES | extra
    files = {"files": ["config.json", "*.safetensors"], "fallback": {"*.safetensors": "*.bin"}}
    pretrained.manifest(weights={"param": "model", **files})
    pretrained.run()
    assert set(pretrained.rows()[0]["stats"]["files"]) == {"config.json", given}
    assert {path.rpartition("/")[2] for path in hub.requests if "/resolve/" in path} == {"config.json", given}
    hub.go_offline()
    assert "1 finished already" in pretrained.run().err
    (pretrained.root / f"hub/models--owner--tiny/snapshots/{FIRST}" / given).unlink()
    assert "is not complete in the cache" in pretrained.refused()


def test_without_files_a_system_gets_the_whole_model_though_part_is_cached(pretrained, hub):
    pretrained.run()
    pretrained.manifest(weights={"param": "model"})
    hub.is_down = True
    assert "owner/tiny is not complete in the cache" in pretrained.refused()
    hub.is_down = False
    pretrained.run()
    assert pretrained.rows()[0]["stats"]["files"].keys() == FILES.keys() - {".gitattributes"}


def test_the_token_opens_a_gated_model_and_is_kept_nowhere(pretrained, hub, monkeypatch):
    assert "owner/gated is gated; accept its terms" in pretrained.refused("system.model=owner/gated")
    monkeypatch.setenv("HF_TOKEN", TOKEN)
    ran = pretrained.run("system.model=owner/gated")
    stored = [path.read_text("latin-1") for path in (pretrained.root / "runs").rglob("*") if path.is_file()]
    assert not any(TOKEN in text for text in [ran.out, ran.err, *stored])


def test_each_failure_of_the_hub_is_named(pretrained, hub):
    assert "the hub has no model owner/absent" in pretrained.refused("system.model=owner/absent")
    assert "has no branch, tag or commit 'v2'" in pretrained.refused("system.model=owner/tiny@v2")
    hub.commits[FIRST] = {"config.json": "{}", "pytorch_model.bin": "old"}
    assert "has no model.bin, which the system needs; it has config.json, pytorch" in pretrained.refused()
    assert not any("resolve" in path for path in hub.requests)
    hub.is_down = True
    assert "and the hub failed (" in pretrained.refused()
    hub.go_offline()
    assert "and HF_HUB_OFFLINE is set" in pretrained.refused()


@pytest.mark.pretrained
def test_a_file_comes_from_the_real_hub(pretrained):
    pretrained.manifest(weights={"param": "model", "files": ["config.json"]})
    pretrained.run("system.model=FacebookAI/xlm-roberta-base")
    [row] = pretrained.rows()
    assert json.loads(row["stats"]["files"]["config.json"])["model_type"] == "xlm-roberta"
    assert len(row["weights_revision"]) == 40
