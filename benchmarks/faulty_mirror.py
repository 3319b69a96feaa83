"""Fetch a suite's Debian corpora as on Ubuntu, from a loopback mirror that fails twice for each file.

    python benchmarks/faulty_mirror.py CACHE [--suite stress-test]

CACHE is a data cache that apt has filled on Debian 12. It supplies the mirror's files and the right text, and
is not changed. The first of two mirrors refuses connections. No other host is contacted.
"""

import argparse
import filecmp
import hashlib
import logging
import lzma
import os
import re
import socket
import struct
import subprocess
import sys
import threading
import time
from collections import Counter
from email.utils import formatdate
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path
from tempfile import TemporaryDirectory
from unittest.mock import patch

from umtbench.prepare.corpora import Corpora
from umtbench.suite.loader import load_suite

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


def fetch(suite_name: str, mirror: Mirror, cache: str) -> None:
    suite = load_suite(suite_name).suite
    corpora = Corpora(suite)
    with socket.socket() as closed, patch("platform.freedesktop_os_release", return_value=UBUNTU):
        closed.bind(("127.0.0.1", 0))
        archives = [f"http://127.0.0.1:{port}" for port in (closed.getsockname()[1], mirror.server_port)]
        os.environ.update(BENCH_CACHE=cache, BENCH_DEBIAN_ARCHIVES=" ".join(archives), no_proxy="127.0.0.1")
        os.environ.update(BENCH_MIRROR="", BENCH_DEBIAN_MIRROR="")
        for cell in suite.cells:
            for view in corpora.views(cell):
                corpora.fingerprint(view)


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("cache", type=Path)
    parser.add_argument("--suite", default="stress-test")
    arguments = parser.parse_args()
    logging.basicConfig(level=logging.INFO, format="%(message)s")
    with Mirror(archive_files(arguments.cache)) as mirror, TemporaryDirectory() as cache:
        threading.Thread(target=mirror.serve_forever, daemon=True).start()
        started, cpu_started = time.monotonic(), time.process_time()
        fetch(arguments.suite, mirror, cache)
        print(f"Seconds: {time.monotonic() - started:.0f}, of CPU: {time.process_time() - cpu_started:.0f}")
        texts = [path.name for path in Path(cache).glob("debian/*.jsonl")]
        same, _, _ = filecmp.cmpfiles(arguments.cache / "debian", Path(cache, "debian"), texts, shallow=False)
        mirror.shutdown()
    complete = [name for name, answer in mirror.answers if answer == "complete"]
    print(f"Files: {len(complete)}, of {sum(len(mirror.files[name]) for name in complete):,} bytes")
    print(f"Bytes sent: {mirror.bytes_sent:,}")
    print(f"Requests: {len(mirror.answers)}, {dict(Counter(answer for _, answer in mirror.answers))}")
    print(f"For indexes: {dict(Counter(name for name, _ in mirror.answers if not name.endswith('.deb')))}")
    print(f"Identical texts: {len(same)} of {len(texts)}")
    if len(same) < len(texts):
        sys.exit("the text differs from that in CACHE")


if __name__ == "__main__":
    main()
