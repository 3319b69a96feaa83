"""Tiny Debian files of made-up text, and an archive on a loopback server to hold them."""

import hashlib
import io
import lzma
import tarfile
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import unquote

import pytest

from umtbench.sources import retries
from umtbench.sources.debian import apt, origins
from umtbench.sources.debian.source import DebianSource


@pytest.fixture(autouse=True)
def copies(tmp_path, monkeypatch):
    """The `BENCH_MIRROR` folder. Until a test adds another, it is the only source."""
    folder = tmp_path / "copies"
    folder.mkdir()
    monkeypatch.setenv("BENCH_MIRROR", str(folder))
    monkeypatch.setenv("BENCH_CACHE", str(tmp_path / "cache"))
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    monkeypatch.delenv("BENCH_DEBIAN_MIRROR", raising=False)
    monkeypatch.delenv("BENCH_DEBIAN_ARCHIVES")
    monkeypatch.setattr(origins, "PUBLIC_ARCHIVES", ())
    monkeypatch.setattr(apt, "runs_release", lambda release: False)
    monkeypatch.setattr(retries, "RETRY_SECONDS", ())
    return folder


def _tar(files):
    buffer = io.BytesIO()
    with tarfile.open(fileobj=buffer, mode="w:xz", preset=0) as archive:
        for name, content in files.items():
            content = content.encode() if isinstance(content, str) else content
            member = tarfile.TarInfo(f"./{name}")
            member.size = len(content)
            archive.addfile(member, io.BytesIO(content))
    return buffer.getvalue()


def _deb(files):
    parts = {"debian-binary": b"2.0\n", "control.tar.xz": _tar({"control": ""}), "data.tar.xz": _tar(files)}
    return b"!<arch>\n" + b"".join(
        f"{name:16}{0:<12}{0:<6}{0:<6}{100644:<8}{len(body):<10}`\n".encode() + body + b"\n" * (len(body) % 2)
        for name, body in parts.items()
    )


@pytest.fixture
def deb():
    """A function that makes a package's bytes from a mapping of member names to contents."""
    return _deb


@pytest.fixture
def help_package():
    """A function that makes a help package of one page, with a paragraph for each text."""

    def make(language, *texts):
        page = "".join(f'<p id="par_{number}">{text}</p>' for number, text in enumerate(texts))
        return _deb({f"help/{language}/boats.html": page})

    return make


@pytest.fixture
def manuals():
    part = {
        "format": "libreoffice-help",
        "packages": ["help-{locale}"],
        "version": "1.0",
        "members": "help/{locale}/*.html",
    }
    return DebianSource(
        debian={"release": "bookworm", "translations": {"fr": "Latin", "ru": "Cyrillic"}, "parts": [part]}
    )


@pytest.fixture
def catalogue():
    part = {"format": "descriptions", "index": "main/i18n/Translation-{locale}"}
    return DebianSource(debian={"release": "bookworm", "translations": {"fr": "Latin"}, "parts": [part]})


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        archive = self.server
        archive.requested.append(self.path)
        fault = archive.fault if self.path.endswith(".deb") else None
        body = archive.files.get(unquote(self.path).removeprefix(archive.folder))
        if archive.status:
            self.send_error(archive.status)
            return
        if body is None or fault == "missing":
            self.send_error(404)
            return
        self.send_response(200)
        if fault != "cut without a length":
            self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body[: len(body) // 2] if fault else body)
        if fault == "stalled":
            archive.closing.wait()

    def log_message(self, *_):
        pass


class _Archive(ThreadingHTTPServer):
    def __init__(self, packages, indexes, version, folder):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}{folder}"
        self.folder, self.status = folder, None
        suite = "bookworm-security" if "debian-security" in folder else "bookworm"
        self.requested, self.fault, self.closing = [], None, threading.Event()
        self.files, stanzas = {}, []
        for name, body in packages.items():
            path = f"pool/main/x/{name}_{version}_all.deb"
            self.files[f"/{path}"] = body
            stanzas.append(
                f"Package: {name}\nVersion: 4:{version}\nArchitecture: all\nFilename: {path}\n"
                f"Size: {len(body)}\nSHA256: {hashlib.sha256(body).hexdigest()}\n"
            )
        release = "Origin: Debian\nCodename: bookworm\nDate: Sat, 10 Jun 2023 00:00:00 UTC\nSHA256:\n"
        for name, text in {"main/binary-amd64/Packages": "\n".join(stanzas), **indexes}.items():
            packed = self.files[f"/dists/{suite}/{name}.xz"] = lzma.compress(text.encode(), preset=0)
            for path, body in ((name, text.encode()), (f"{name}.xz", packed)):
                release += f" {hashlib.sha256(body).hexdigest()} {len(body)} {path}\n"
        self.files[f"/dists/{suite}/Release"] = release.encode()

    def packages_requested(self):
        return sorted(p.rpartition("/")[2].partition("_")[0] for p in self.requested if p.endswith(".deb"))

    def indexes_requested(self):
        return sorted(path.rpartition("/")[2] for path in self.requested if "/dists/" in path)


@pytest.fixture
def serve():
    """A function that starts an archive server. Its `fault` fails packages, and its `status` all files."""
    archives = []

    def start(packages, indexes=None, version="1.0+deb12u7", folder=""):
        archives.append(_Archive(packages, indexes or {}, version, folder))
        threading.Thread(target=archives[-1].serve_forever, args=(0.01,), daemon=True).start()
        return archives[-1]

    yield start
    for archive in archives:
        archive.closing.set()
        archive.shutdown()
        archive.server_close()


@pytest.fixture
def packages(help_package):
    return {
        "help-en": help_package("en", "The red boat.", "A calm sea."),
        "help-fr": help_package("fr", "Le bateau rouge.", "Une mer calme."),
        "help-ru": help_package("ru", "Красная лодка.", "A calm sea."),
    }


@pytest.fixture
def indexes():
    return {
        f"main/i18n/Translation-{code}": f"Package: oar\nDescription-md5: 0a\nDescription-{code}: {text}\n"
        for code, text in (("en", "rowing game"), ("fr", "jeu de rame"))
    }


@pytest.fixture
def rows():
    """A function that gives the rows of a text without their documents."""
    return lambda text: [row for _, row in text.rows]


@pytest.fixture
def changed():
    """A function that copies a source with other keys under `debian`."""
    return lambda source, **keys: DebianSource(debian=source.debian.model_dump() | keys)
