"""Fetch the stress test's Debian corpora as on Ubuntu, from a loopback mirror that fails twice for each file.

The data cache, which apt must have filled on Debian 12, supplies the mirror's files and the right text, and
is not changed. The first of two mirrors refuses connections. No other host is contacted.
"""

import filecmp
import hashlib
import lzma
import os
import re
import socket
import struct
import subprocess
import threading
import time
from collections import Counter
from email.utils import formatdate
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path
from tempfile import TemporaryDirectory
from unittest.mock import patch

from benchmarks.common.measurement import Blocks
from benchmarks.common.tables import table
from benchmarks.common.workspace import Workspace
from benchmarks.stress_test import SUITE, fetch_corpora
from umtbench.common.locations import data_cache

UBUNTU = {"ID": "ubuntu", "ID_LIKE": "debian", "VERSION_CODENAME": "noble"}
FAULTS = [("429 with seconds", "reset before the answer"), ("429 with a date", "reset within the file")]


def archive_files(cache: Path) -> dict[str, bytes]:
    """The mirror's files, by name. apt keeps no index as it was sent, so these are compressed again."""
    downloads = cache / "debian" / "downloads"
    files = {re.sub(r"_\d+%3a", "_", path.name): path.read_bytes() for path in downloads.glob("*.deb")}
    (listed,) = cache.glob("debian/apt/lists/*_bookworm_main_binary-amd64_Packages*")
    packages = subprocess.check_output(["/usr/lib/apt/apt-helper", "cat-file", listed])
    indexes = {f"i18n/{path.name}": path.read_bytes() for path in downloads.glob("Translation-*")}
    release = "SHA256:\n"
    for name, text in (indexes | {"binary-amd64/Packages": packages}).items():
        packed = files[f"{Path(name).name}.xz"] = lzma.compress(text, preset=1)
        release += f" {hashlib.sha256(packed).hexdigest()} {len(packed)} main/{name}.xz\n"
    return files | {"Release": release.encode()}


class Mirror(HTTPServer):
    def __init__(self, files: dict[str, bytes]) -> None:
        super().__init__(("127.0.0.1", 0), Handler)
        self.files = files
        self.faults_left = {name: list(FAULTS[n % 2]) for n, name in enumerate(sorted(files))}
        self.answers: list[tuple[str, str]] = []
        self.bytes_sent = 0
        self.busy_until = 0.0


class Handler(BaseHTTPRequestHandler):
    server: Mirror

    def do_GET(self) -> None:
        mirror, name = self.server, Path(self.path).name
        answer = mirror.faults_left[name].pop(0) if mirror.faults_left[name] else "complete"
        mirror.answers.append((name, answer if time.time() >= mirror.busy_until else "too early"))
        if answer.startswith("429"):
            mirror.busy_until = int(time.time()) + 3
            date = formatdate(mirror.busy_until, usegmt=True)
            self.send_response(429)
            self.send_header("Retry-After", date if answer == "429 with a date" else "3")
            self.end_headers()
        elif answer != "reset before the answer":
            self.send_file(mirror.files[name], is_complete=answer == "complete")
        if answer.startswith("reset"):
            self.connection.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))
            os.close(self.connection.detach())

    def send_file(self, content: bytes, *, is_complete: bool) -> None:
        start = int(self.headers.get("Range", "bytes=0-").removeprefix("bytes=").removesuffix("-"))
        self.send_response(206 if start else 200)
        self.send_header("Content-Length", str(len(content) - start))
        self.end_headers()
        end = len(content) if is_complete else len(content) // 2
        self.server.bytes_sent += self.wfile.write(content[start:end])

    def log_message(self, format: str, *args: object) -> None:
        pass


def fetch(mirror: Mirror, cache: str) -> None:
    with socket.socket() as closed, patch("platform.freedesktop_os_release", return_value=UBUNTU):
        closed.bind(("127.0.0.1", 0))
        archives = [f"http://127.0.0.1:{port}" for port in (closed.getsockname()[1], mirror.server_port)]
        os.environ.update(BENCH_CACHE=cache, BENCH_DEBIAN_ARCHIVES=" ".join(archives), no_proxy="127.0.0.1")
        os.environ.update(BENCH_MIRROR="", BENCH_DEBIAN_MIRROR="")
        fetch_corpora(SUITE)


def measure(space: Workspace) -> Blocks:
    filled = data_cache()
    with Mirror(archive_files(filled)) as mirror, TemporaryDirectory(dir=space.folder("mirror")) as cache:
        threading.Thread(target=mirror.serve_forever, daemon=True).start()
        started, cpu_started = time.monotonic(), time.process_time()
        fetch(mirror, cache)
        seconds, cpu_seconds = time.monotonic() - started, time.process_time() - cpu_started
        texts = [path.name for path in Path(cache).glob("debian/*.jsonl")]
        same, _, _ = filecmp.cmpfiles(filled / "debian", Path(cache, "debian"), texts, shallow=False)
        mirror.shutdown()
    sizes = [len(mirror.files[name]) for name, answer in mirror.answers if answer == "complete"]
    answers = Counter(answer for _, answer in mirror.answers)
    rows = [
        ["Extracted texts that are byte for byte those from apt", f"{len(same)} of {len(texts)}"],
        [
            "Files",
            f"{len(sizes)}, of {sum(sizes) / 1e6:.0f} MB. The server sent {mirror.bytes_sent / 1e6:.0f} MB.",
        ],
        [
            "Requests before the time that `Retry-After` gave",
            f"{answers.pop('too early', 0)} of {len(mirror.answers)}",
        ],
        *([f"Answers: {answer}", str(count)] for answer, count in sorted(answers.items())),
        ["Time, with the waits before retries", f"{seconds:.0f} seconds, and {cpu_seconds:.0f} CPU seconds"],
    ]
    yield "faulty-mirror", table(["Measure", "Result"], rows)
