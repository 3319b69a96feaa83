"""What a system can see and do in its container, and what the harness takes from it, in each runtime."""

import os

import pytest

from umtbench.runtimes.containers import layout
from umtbench.runtimes.containers.output import LOG_HEAD_BYTES, LOG_TAIL_BYTES
from umtbench.system import snapshot

OWN_FOLDERS = ["/dev/mqueue", "/dev/shm", "/job/cache", "/job/home", "/job/out", "/job/scratch", "/tmp"]


def assert_confined(seen, kept, project_folder):
    assert (seen["interfaces"], seen["localhost"]) == (["lo"], "127.0.0.1")
    assert seen["leaks"] == seen["sockets"] == seen["kernel_settings"] == []
    # /dev is the container's own tmpfs.
    assert [folder for folder in seen["writable"] if folder != "/dev"] == sorted(OWN_FOLDERS + kept)
    assert not [mount for mount in seen["mounts"] if mount.startswith("/usr/") and "init" not in mount]
    assert (seen["capabilities"], seen["no_new_privileges"]) == (0, "1")
    assert (seen["processes"], seen["host_name"]) == (2, "job")
    assert seen["user"] == [os.getuid(), os.getgid()]
    assert seen["environment"]["HOME"] == "/job/home"
    assert "of the caller" not in str(seen["environment"])
    assert str(project_folder / "toy") not in str(seen["environment"])


def test_a_spy_finds_no_network_no_references_and_nowhere_else_to_write(stranger, container, monkeypatch):
    monkeypatch.setenv("A_TOKEN", "of the caller")
    # Clusters' modules set such variables.
    monkeypatch.setenv("APPTAINERENV_A_TOKEN", "of the caller")
    monkeypatch.setenv("APPTAINER_BIND", f"{stranger.root}:/mnt")
    # Run from its own folder, beside the suite and the results, as authors do.
    stranger.write("toy/suite.yaml", (stranger.root / "suite.yaml").read_text())
    for name in ("train.fr", "train.en", "test.fr", "test.en"):
        stranger.write(f"toy/{name}", (stranger.root / name).read_text())
    secret = stranger.test[0][1][::-1]
    words = [container.key, "suite=toy/suite.yaml", "out=toy/runs", "system.act=spy"]
    stranger.run(*words, f"system.path={secret}")

    [row] = stranger.rows(out="toy/runs")
    assert row["bleu"] == pytest.approx(100)
    assert_confined(row["stats"]["train"], ["/job/model"], stranger.root)
    assert_confined(row["stats"]["translate"], [], stranger.root)


@pytest.mark.containers
def test_apptainer_confines_whoever_runs_the_tests_of_docker(stranger, image_store):
    """In CI that is root, while an ordinary user runs the other tests of Apptainer."""
    stranger.run("runtime=apptainer", "system.act=spy", f"system.path={stranger.test[0][1][::-1]}")
    assert_confined(stranger.rows()[0]["stats"]["train"], ["/job/model"], stranger.root)


def test_a_container_gets_no_output_of_the_harness_and_no_test_of_any_tier(stranger, container):
    stranger.run()
    for language in ("fr", "en"):
        stranger.write(f"toy/final.{language}", (stranger.root / f"test.{language}").read_text())
    stranger.suite(tiers={"small": {}, "full": {"tests": {"news": {"files": stranger.files("toy/final")}}}})
    assert stranger.bench("data", "export", "suite=suite.yaml", "to=toy/splits").status == 0
    assert stranger.bench("report", "to=toy/public").status == 0
    row = container.row("system.act=spy", f"system.path={stranger.test[0][1][::-1]}")
    assert row["stats"]["train"]["leaks"] == []


def test_the_spy_does_find_a_reference_that_is_there(stranger, container):
    stranger.write("toy/notes.txt", [stranger.test[0][1]])
    row = container.row("system.act=spy", f"system.path={stranger.test[0][1][::-1]}")
    assert row["stats"]["train"]["leaks"] == ["/system/notes.txt"]


@pytest.mark.parametrize(
    ("act", "cause"),
    [
        ("link", "output.txt is a link, which is never followed"),
        ("link-stages", "stages.json is a link, which is never followed"),
        ("pipe", "output.txt is not a regular file"),
        ("pickle", "stages.json is not readable JSON"),
        ("flood", "it wrote over the limit of"),
    ],
)
def test_irregular_or_huge_output_is_invalid(stranger, container, act, cause):
    row = container.row(f"system.act={act}", f"system.path={stranger.root / 'test.en'}", status=1)
    assert (row["status"], row["bleu"]) == ("invalid-output", None)
    assert cause in row["error"]


def test_cleanup_follows_no_link(stranger, container):
    kept = stranger.write("elsewhere/precious.txt", "mine")
    assert container.row("system.act=link-folder", f"system.path={kept}")["status"] == "ok"
    assert kept.read_text() == "mine"


def test_a_log_keeps_its_start_and_its_end(stranger, container):
    container.row("system.act=flood-log")
    [log] = (stranger.root / "runs").rglob("train.log")
    text = log.read_text()
    assert len(text) < LOG_HEAD_BYTES + LOG_TAIL_BYTES + 1000
    assert "bytes of this log were dropped]" in text
    assert text.endswith("the last line\n")


def test_files_in_shared_memory_count_toward_the_cap(container):
    assert container.row("system.act=fill-shm", "memory=100MB", status=1)["status"] == "out-of-memory"


def test_translate_uses_the_job_s_image(stranger, container):
    stranger.run(container.key)
    stranger.write("toy/stranger.py", "raise SystemExit(9)")
    stranger.write("new.fr", ["frba frca."])
    done = stranger.bench("translate", f"job={stranger.rows()[0]['job']}", "input=new.fr")
    assert (done.status, done.out) == (0, "enba enca.\n")


def test_assets_are_mounted_read_only(stranger, container):
    stranger.write("toy/.gitignore", "weights/")
    stranger.write("toy/weights/w.txt", "heavy")
    stranger.manifest(assets=["weights"])
    stranger.run(container.key, "system.act=read", "system.path=weights/w.txt")
    assert {"read": "heavy", "can_write": False}.items() <= stranger.rows()[0]["stats"].items()


def test_an_asset_outside_the_folder_is_mounted_once_allowed(stranger, container):
    stranger.write("weights/w.txt", "heavy")
    stranger.manifest(assets=["../weights"])
    stranger.run(container.key, "allow=weights", "system.act=read", "system.path=../weights/w.txt")
    assert stranger.rows()[0]["stats"]["read"] == "heavy"


@pytest.mark.parametrize(
    ("command", "cause"),
    [("no-such-program {model}", "has no program 'no-such-program'"), ("sh gone.sh", "'gone.sh' is neither")],
)
def test_a_command_that_the_image_cannot_run_is_refused_before_training(stranger, container, command, cause):
    stranger.manifest(translate=command)
    assert cause in stranger.refused(container.key)
    assert not (stranger.root / "runs/trainings").exists()


@pytest.mark.parametrize("name", ["config.json", "weights/best/w.txt", "weights/large.bin"])
def test_an_ignored_file_is_mounted_and_hashed_but_stays_out_of_the_image(
    stranger, container, monkeypatch, name
):
    monkeypatch.setattr(snapshot, "LARGEST_COPY", 10**4)
    monkeypatch.setattr(layout, "LARGEST_COPY", 10**4)
    stranger.write("toy/.gitignore", ["*.json", "weights/"])
    images = set()
    for word in ("first", "second"):
        stranger.write(f"toy/{name}", word + " " * (10**5 if "large" in name else 0))
        stranger.run(container.key, "system.act=read", f"system.path={name}")
        [row] = stranger.rows()
        assert row["stats"]["read"].strip() == word
        images.add(row["image"])
    assert len(images) == 1


def test_variables_reach_a_container_once_allowed(stranger, container, monkeypatch):
    stranger.manifest(secrets="FLAVOUR")
    monkeypatch.setenv("FLAVOUR", "hunter2")
    assert "pass allow_env=FLAVOUR" in stranger.refused(container.key)
    stranger.run(container.key, "allow_env=FLAVOUR")
    assert stranger.rows()[0]["stats"]["flavour"] == "[FLAVOUR]"


def test_a_preflight_runs_in_the_container(stranger, container):
    stranger.manifest(preflight=["sh", "-c", "echo no $FLAVOUR here; exit 1"])
    assert stranger.refused(container.key) == "error: stranger cannot run: no plain here"


def test_only_a_system_that_asks_reaches_a_server_on_this_machine(stranger, container, web, monkeypatch):
    monkeypatch.setenv("https_proxy", f"http://me:password@127.0.0.1:{web.server_port}")
    monkeypatch.setenv("SSL_CERT_FILE", str(stranger.write("authority.pem", "a certificate")))
    words = "system.act=connect", f"system.path={web.server_port}", "allow_network=true"
    words += ("allow_env=https_proxy,SSL_CERT_FILE",)
    figures = ("connected", "proxy", "no_proxy", "certificate")
    row = container.row(*words)
    assert [row["network"], *map(row["stats"].get, figures)] == [False, False, None, None, None]
    stranger.manifest(network=True)
    row = container.row(*words)
    assert [row["network"], *map(row["stats"].get, figures)] == [
        True,
        True,
        "[https_proxy]",
        None,
        "a certificate",
    ]
    refused = stranger.bench("translate", f"job={row['job']}", "input=test.fr")
    assert refused.status == 2 and "pass allow_network=true" in refused.err
