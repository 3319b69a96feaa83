"""Each kind of image that Apptainer takes, and what it means for a job's identity."""

import gzip
import hashlib
import io
import json
import os
import shutil
import subprocess
import tarfile
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from umtbench.runtimes.apptainer.archives import write_oci_layout

pytestmark = pytest.mark.apptainer

# An image that is small enough to unpack in every test: the shell and sed of the tests' base image.
SMALL = """\
ARG BASE_IMAGE=python:3.11-slim-bookworm
FROM ${BASE_IMAGE} AS full
RUN mkdir /small \\
    && cp -L --parents /bin/sh /bin/sed $(ldd /bin/sh /bin/sed | grep -o '/[^ ]*\\.so[^ ]*') /small
FROM scratch
COPY --from=full /small /
ARG FLAVOUR=plain
ENV FLAVOUR=$FLAVOUR PATH=/bin
WORKDIR /system
COPY . .
"""
SCRIPT = """\
case $1 in
train) echo "{\\"flavour\\": \\"$FLAVOUR\\", \\"folder\\": \\"$PWD\\"}" >"$2" ;;
translate) sed s/fr/en/g "$2" >"$3" ;;
esac
"""


@pytest.fixture(autouse=True)
def small(stranger, apptainer):
    (stranger.root / "toy/stranger.py").unlink()
    stranger.write("toy/Dockerfile", SMALL)
    stranger.write("toy/run.sh", SCRIPT)
    stranger.manifest(train="sh run.sh train {stats}", translate="sh run.sh translate {input} {output}")


@pytest.fixture
def no_docker(stranger, monkeypatch):
    return lambda: monkeypatch.setenv("DOCKER_HOST", f"unix://{stranger.root}/none.sock")


def pack(project, *words):
    done = project.bench("pack", "system=toy", "suite=suite.yaml", *words)
    assert done.status == 0, done.err
    return project.root / done.out.partition(" (")[0]


def build(project, name, *options, flavour="plain"):
    archive = pack(project, f"build.FLAVOUR={flavour}")
    words = ["apptainer", "build", "--force", "--disable-cache", *options, name, f"docker-archive:{archive}"]
    subprocess.run(words, check=True, capture_output=True)
    return project.root / name


def result(project, *words):
    project.run(*words)
    [row] = project.rows()
    assert (row["runtime"], row["bleu"]) == ("apptainer", pytest.approx(100))
    return row


def test_a_packed_image_runs_without_docker_and_has_docker_s_id(stranger, no_docker):
    stranger.run("runtime=docker", "out=docker")
    pack(stranger, "to=toy/images")  # The packed file is not one of the system's files.
    shutil.copytree(stranger.root / "toy", stranger.root / "on the cluster")
    no_docker()
    keys = ("runtime=apptainer", "system=on the cluster")
    assert "`bench pack`" in stranger.refused(*keys)
    row = result(stranger, *keys, "images=toy/images")
    assert row["image"] == stranger.rows(out="docker")[0]["image"]
    assert row["stats"] == {"flavour": "plain", "folder": "/system"}

    stranger.manifest("on the cluster", description="Other words.")
    again = stranger.run(*keys, "images=toy/images").err
    assert "0 to run" in again and "unpacking" not in again


def test_a_packed_image_of_other_code_or_keys_is_never_used(stranger):
    stranger.write("toy/Dockerfile", SMALL + "ARG DEVICE\n")
    pack(stranger)
    assert "build.FLAVOUR differs" in stranger.refused("images=images", "build.FLAVOUR=mint")
    stranger.write("toy/job.sbatch", "#!/bin/sh")
    assert "it lacks job.sbatch" in stranger.refused("images=images")
    stranger.manifest(exclude="job.sbatch")
    stranger.write("toy/run.sh", SCRIPT + "# edited")
    assert "as it is now: run.sh changed or went missing; " in stranger.refused("images=images")
    pack(stranger, "gpus=1", "to=gpu")
    assert "it was packed with another gpus=" in stranger.refused("images=gpu")
    stranger.manifest(name="other")
    assert "holds no image of other" in stranger.refused("images=images")


def test_a_copy_without_its_repository_or_its_suite_finds_its_image(stranger, no_docker):
    subprocess.run(["git", "init", "-q"], check=True)
    stranger.write(".gitignore", "*.ckpt")
    stranger.write("toy/rules.ckpt", "s/fr/en/g")
    stranger.write("toy/run.sh", SCRIPT.replace("sed s/fr/en/g", "sed -f rules.ckpt"))
    shutil.copy(stranger.root / "test.en", stranger.root / "toy/test.en")
    stranger.suite(tests={"news": {"files": {"fr": "test.fr", "en": "toy/test.en"}}})
    pack(stranger)
    shutil.rmtree(stranger.root / ".git")
    no_docker()
    job = result(stranger, "images=images")["job"]
    done = stranger.bench("translate", f"job={job}", "input=test.fr")
    assert done.out == (stranger.root / "test.en").read_text()
    assert not list(stranger.root.glob("cache/images/*/rootfs/system/*.[ce]*"))
    stranger.suite()
    result(stranger, "images=images")


def test_the_variables_of_a_docker_image_are_not_shell_code(stranger):
    stranger.write("toy/Dockerfile", SMALL + "ENV TICK='`echo hi' FLAVOUR='a$HOME ${b} c' UID=1000\n")
    assert result(stranger, "runtime=apptainer")["stats"]["flavour"] == "a$HOME ${b} c"


@pytest.mark.parametrize("name", ["my-flag", "a.b", "PREPEND_PATH"])
def test_a_variable_that_would_be_lost_is_refused(stranger, name):
    stranger.write("toy/Dockerfile", SMALL + f"ENV {name}=1\n")
    assert f"of stranger: Apptainer cannot give a container a variable named {name};" in stranger.refused(
        "runtime=apptainer"
    )
    stranger.manifest(env={name: "1"})
    assert "system.yaml: Apptainer cannot give" in stranger.refused("runtime=apptainer")


def test_the_image_for_export_is_packed_on_request(stranger):
    stranger.write("toy/export.sh", 'echo words >"$1/lexicon.txt"')
    stranger.manifest(export="sh export.sh {output}", exclude="export.sh")
    pack(stranger)
    job = result(stranger, "runtime=apptainer", "images=images")["job"]
    export = ("export", f"job={job}", "to=exported", "images=images")
    assert "Docker, with export=true" in stranger.bench(*export).err
    pack(stranger, "export=true")
    assert stranger.bench(*export).status == 0
    assert (stranger.root / "exported/lexicon.txt").read_text() == "words\n"


@pytest.mark.parametrize("damage", ["cut", "changed", "empty"])
def test_a_damaged_packed_image_is_refused(stranger, damage):
    archive = pack(stranger)
    content = archive.read_bytes()
    changed = content.replace(b"s/fr/en/g", b"s/fr/de/g")
    archive.write_bytes({"cut": content[: len(content) // 2], "changed": changed, "empty": b""}[damage])
    assert "is damaged or incomplete" in stranger.refused("images=images")


def test_an_archive_with_compressed_layers_is_the_same_image(stranger):
    archive = pack(stranger)
    with tarfile.open(archive) as plain, tarfile.open(stranger.root / "new.tar", "w") as compressed:
        layers = json.load(plain.extractfile("manifest.json"))[0]["Layers"]
        for member in (member for member in plain if not member.isdir()):
            content = plain.extractfile(member).read()
            content = gzip.compress(content, 1) if member.name in layers else content
            entry = tarfile.TarInfo(member.name)
            entry.size = len(content)
            compressed.addfile(entry, io.BytesIO(content))
    for name in (archive, stranger.root / "new.tar"):
        write_oci_layout(name, stranger.root / "layouts" / name.name)
    assert len({path.read_text() for path in stranger.root.glob("layouts/*/index.json")}) == 1


def test_an_image_for_another_processor_names_the_key(stranger, monkeypatch):
    pack(stranger)
    monkeypatch.setattr("platform.machine", lambda: "ppc64le")
    assert "platform=linux/ppc64le" in stranger.refused("images=images")


def test_a_sif_file_is_identified_by_its_hash(stranger, no_docker):
    first, second = (build(stranger, f"{flavour}.sif", flavour=flavour) for flavour in ("first", "second"))
    no_docker()
    stranger.manifest(image="image.sif")
    for sif in (first, second):
        shutil.copy(sif, stranger.root / "toy/image.sif")
        row = result(stranger)
        assert row["stats"] == {"flavour": sif.stem, "folder": "/system"}
        assert row["image"] == f"sif:{hashlib.sha256(sif.read_bytes()).hexdigest()[:20]}"
    assert "0 to run" in stranger.run().err
    assert "Docker cannot run a SIF file" in stranger.refused("runtime=docker")

    stranger.write("toy/run.sh", SCRIPT + "# edited")
    assert "run.sh differs between" in stranger.refused()


def test_a_folder_is_identified_by_its_files_and_may_set_its_path_in_a_script(stranger):
    rootfs = build(stranger, "rootfs", "--sandbox").rename(stranger.root / "toy/rootfs")
    (rootfs / "opt/tools").mkdir(parents=True)
    (rootfs / "opt/tools/shell").symlink_to("/bin/sh")
    (rootfs / "host").symlink_to("/")
    (rootfs / ".singularity.d/env/90-environment.sh").write_text("export PATH=/opt/tools:$PATH\n")
    stranger.manifest(image="./rootfs", train="shell run.sh train {stats}")
    first = result(stranger)
    assert first["stats"]["folder"] == "/umtbench/mounts/of/system"
    (rootfs / "bin/sed").touch()
    assert "0 to run" in stranger.run().err
    (rootfs / "opt/new").write_text("")
    assert result(stranger)["image"] != first["image"]

    stranger.manifest(train="/host/usr/bin/env true")  # The link leads to the image's root.
    assert "is neither in the image" in stranger.refused()

    (rootfs / ".singularity.d/env/90-environment.sh").write_text("export BEAM='5\n")
    assert "cannot set its variables" in stranger.run(status=1).err


def test_a_definition_is_never_built_in_place_of_a_sif_file(stranger):
    marker = stranger.root / "ran"
    stranger.write("toy/image.sif", ["Bootstrap: scratch", "%setup", f"touch {marker}"])
    stranger.manifest(image="image.sif")
    assert "is neither a SIF file nor a folder" in stranger.run(status=1).err
    assert not marker.exists()


def test_an_unpacked_image_that_has_lost_files_is_unpacked_again(stranger):
    row = result(stranger, "runtime=apptainer")
    [sed] = stranger.root.glob("cache/images/*/rootfs/bin/sed")
    sed.unlink()
    done = stranger.bench("translate", f"job={row['job']}", "input=test.fr")
    assert done.out == (stranger.root / "test.en").read_text() and "unpacking" in done.err


@pytest.fixture
def registry(stranger, monkeypatch):
    """A registry on loopback, with one image."""
    layout = stranger.root / "layout"
    write_oci_layout(pack(stranger), layout)
    [manifest] = json.loads((layout / "index.json").read_text())["manifests"]

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            name = self.path.rpartition("/")[2].replace("latest", manifest["digest"])
            path = layout / "blobs" / name.replace(":", "/")
            if name and not path.is_file():
                self.send_error(404)
                return
            body = path.read_bytes() if name else b"{}"
            self.send_response(200)
            self.send_header("Content-Type", manifest["mediaType"])
            self.send_header("Content-Length", str(len(body)))
            self.send_header("Docker-Content-Digest", name)
            self.end_headers()
            self.wfile.write(body if self.command == "GET" else b"")

        do_HEAD = do_GET

        def log_message(self, *_):
            pass

    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield f"127.0.0.1:{server.server_port}/lab/system"
        server.shutdown()


def test_an_image_of_a_registry_is_pulled_once_and_has_the_same_id_after_each_pull(
    stranger, registry, no_docker
):
    no_docker()
    stranger.manifest(image=f"docker://{registry}")
    assert result(stranger)["stats"] == {"flavour": "plain", "folder": "/system"}
    assert "unpacking" not in stranger.run().err

    shutil.rmtree(stranger.root / "cache/images")
    stranger.manifest(image=registry)
    again = stranger.run("runtime=apptainer").err
    assert "unpacking" in again and "0 to run" in again

    stranger.manifest(image=f"docker://{registry}:missing")
    assert "cannot unpack the image docker://" in stranger.run(status=1).err


def test_an_image_that_only_the_engine_has_is_converted_or_packed(stranger, engine, no_docker):
    name = f"umtbench-test/small:{os.getpid()}"
    base = {"BASE_IMAGE": os.environ["BENCH_BASE_IMAGE"]} if os.environ.get("BENCH_BASE_IMAGE") else {}
    network = os.environ.get("BENCH_BUILD_NETWORK")
    image, _ = engine.images.build(path="toy", tag=name, rm=True, buildargs=base, network_mode=network)
    stranger.manifest(image=name)
    assert result(stranger, "runtime=apptainer")["image"] == image.id
    pack(stranger)
    engine.images.remove(name)
    no_docker()
    assert "0 to run" in stranger.run("runtime=apptainer", "images=images").err


def test_a_metric_s_image_runs_in_the_runtime_of_the_run(stranger, registry, no_docker):
    stranger.manifest(image=f"docker://{registry}")
    stranger.metric(
        image=registry, secrets=None, score=["sh", "-c", 'sed s/.*/7/ "$0" >"$1"', "{hyp}", "{output}"]
    )
    no_docker()
    assert result(stranger, "runtime=apptainer", "metrics=./misses")["metrics"] == {"misses": 7}
