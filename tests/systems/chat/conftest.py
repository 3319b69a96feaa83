"""A mock of an OpenAI-compatible server, and `chat`'s commands run in this process."""

import asyncio
import json
import sys
import threading
from collections import Counter
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
from ruamel.yaml import YAML

from umtbench.common.locations import SYSTEMS
from umtkit import files
from umtkit.contract.job import JobArguments
from umtkit.prompting.material import Material
from umtkit.stats import JobStats, collecting

FOLDER = SYSTEMS / "chat"
sys.path.append(str(FOLDER))


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.headers.append(self.headers)
        self.send(*self.server.listing)

    def do_POST(self):
        mock, body = self.server, json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        line = body["messages"][-1]["content"].split("\n")[-1]
        with mock.changed:
            mock.bodies.append(body)
            mock.headers.append(self.headers)
            mock.asked[line] += 1
            number = len(mock.bodies)
            mock.changed.notify_all()
        response = mock.script(line, number) if self.path == "/v1/chat/completions" else (404, "Not Found")
        if response == "stall":
            mock.closing.wait()
        elif response == "trickle":
            with suppress(OSError):
                self.send_response(200)
                self.end_headers()
                while not mock.closing.wait(0.01):
                    self.wfile.write(b" ")
        elif response != "hang up":
            response = response or mock.reply(line.upper())
            with mock.changed:
                mock.answered[line] += response[0] == 200
            self.send(*response)

    def send(self, status, body, headers=None):
        content = (body if isinstance(body, str) else json.dumps(body)).encode()
        self.send_response_only(status)
        for name, value in {"Content-Length": len(content), **(headers or {})}.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(content)

    def log_message(self, *_):
        pass


class Mock(ThreadingHTTPServer):
    """It repeats a prompt's last line in capitals, unless `script(line, number)` gives another response."""

    request_queue_size = 64

    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server_port}/v1"
        self.key_variable = f"CHAT_KEY_127_0_0_1_{self.server_port}"
        self.listing = (200, {"data": [{"id": "tiny"}]})
        self.script = lambda line, number: None
        self.bodies, self.headers, self.asked, self.answered = [], [], Counter(), Counter()
        self.changed, self.closing = threading.Condition(), threading.Event()
        threading.Thread(target=self.serve_forever, args=[0.005], daemon=True).start()

    @staticmethod
    def reply(content, finish_reason="stop", refusal=None, **fields):
        choice = {"message": {"content": content, "refusal": refusal}, "finish_reason": finish_reason}
        usage = {"prompt_tokens": 10, "completion_tokens": 3}
        return 200, {"model": "tiny-0125", "choices": [choice], "usage": usage} | fields

    def wait_for_requests(self, number):
        with self.changed:
            assert self.changed.wait_for(lambda: len(self.bodies) >= number, 120)

    def close(self):
        self.closing.set()
        self.shutdown()
        self.server_close()


@pytest.fixture
def mock():
    yield (server := Mock())
    server.close()


@pytest.fixture
def other_mock():
    yield (server := Mock())
    server.close()


@pytest.fixture(scope="session")
def defaults():
    return YAML(typ="safe").load(FOLDER / "system.yaml")["params"]


class Chat:
    """One model folder and one cache. Its clock moves only when a worker sleeps, so no test waits."""

    def __init__(self, folder, params):
        self.folder, self.params, self.now, self.sleeps = folder, params, 0.0, []
        Material().save(folder / "model")

    def paths(self, lines, **params):
        paths = {name: self.folder / name for name in ("input", "output", "params", "cache")}
        files.write_lines(paths["input"], lines)
        files.write_json(paths["params"], self.params | params)
        return paths

    def translate(self, lines, **params):
        from chat import translate

        self.stats, paths = JobStats(), self.paths(lines, **params)
        with collecting(self.stats):
            translate(JobArguments(self.folder / "model", paths, "fr", "en", 1, 1, "cpu", "", "", self.stats))
        return list(files.Lines(paths["output"]))

    def preflight(self, starting=True, **params):
        from chat_preflight import check

        check(self.params | params, starting)

    async def sleep(self, seconds):
        self.sleeps.append(seconds)
        end = self.now + seconds
        await asyncio.sleep(0)
        self.now = max(self.now, end + 1e-6)


@pytest.fixture
def chat(tmp_path, mock, defaults, monkeypatch):
    system = Chat(tmp_path, defaults | {"url": mock.url, "model": "tiny", "prompt": "Translate:\n{text}"})
    monkeypatch.setattr("completions.pacing.Pacer.now", lambda _: system.now)
    monkeypatch.setattr("completions.pacing.Pacer.sleep", lambda _, seconds: system.sleep(seconds))
    monkeypatch.delenv("SSL_CERT_FILE", raising=False)  # Every client would read all the certificates.
    return system
