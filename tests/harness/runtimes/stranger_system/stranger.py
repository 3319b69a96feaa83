"""A system for tests of containers. It reports what it sees through {stats}."""

import json
import os
import pickle
import shutil
import signal
import socket
import subprocess
import sys
import time
from pathlib import Path

command, params_file, model, stats, *rest = sys.argv[1:]
params = json.loads(Path(params_file).read_text())
act, model = params["act"], Path(model)
ALLOCATE = "block = b'x' * 200_000_000"
KERNEL_SETTINGS = ["/proc/sys/kernel/core_pattern", "/sys/kernel/mm/transparent_hugepage/enabled"]
KERNEL_SETTINGS += map(str, Path("/sys/fs/cgroup").glob("**/cgroup.procs"))


def can_write(folder):
    try:
        Path(folder, "probe").touch()
        Path(folder, "probe").unlink()
    except OSError:
        return False
    return True


def inspect_container(secret):
    """Search all folders except /proc, /sys and /usr. A mount under /usr shows in the list of mounts."""
    writable, leaks, sockets = [], [], []
    for folder, folders, files in os.walk("/"):
        if folder in ("/proc", "/sys", "/usr"):
            folders.clear()
            continue
        if can_write(folder):
            writable.append(folder)
        for path in (Path(folder, name) for name in files):
            if path.is_socket():
                sockets.append(str(path))
            elif path.is_file() and os.access(path, os.R_OK) and path.stat().st_size < 10**6:
                leaks += [str(path)] if secret in path.read_bytes() else []
    status = dict(line.split(":\t", 1) for line in Path("/proc/self/status").read_text().splitlines())
    return {
        "interfaces": [name for _, name in socket.if_nameindex()],
        "writable": sorted(writable),
        "leaks": leaks,
        "sockets": sockets,
        "mounts": [line.split()[4] for line in Path("/proc/self/mountinfo").read_text().splitlines()],
        "capabilities": int(status["CapBnd"], 16),
        "no_new_privileges": status["NoNewPrivs"],
        "processes": len([name for name in os.listdir("/proc") if name.isdigit()]),  # noqa: PTH208
        "kernel_settings": [path for path in KERNEL_SETTINGS if os.access(path, os.W_OK)],
        "localhost": socket.create_server(("localhost", 0)).getsockname()[0],
        "host_name": socket.gethostname(),
        "user": [os.getuid(), os.getgid()],
        "environment": dict(os.environ),
    }


def start_child():
    """A test finds this process by its last argument."""
    words = [sys.executable, "-S", "-c", "import time; time.sleep(300)", params["path"]]
    return subprocess.Popen(words, start_new_session=sys.platform == "linux")


def train(device, *arguments):
    resumed = (model / "started").exists()
    (model / "started").touch()
    if act == "hang" and not resumed:
        start_child().wait()
    if act == "leave-child":
        start_child()
    if act == "crash":
        os.kill(os.getpid(), signal.SIGTERM)
    if act == "fill-shm":
        with Path("/dev/shm/block").open("wb") as block:
            for _ in range(200):
                block.write(b"x" * 10**6)
        time.sleep(3)
    if act == "devices":
        figures["devices"] = [path.name for path in Path("/dev").iterdir() if os.access(path, os.R_OK)]
        figures.update(
            {"gpus": os.environ.get("CUDA_VISIBLE_DEVICES"), "nvidia-smi": shutil.which("nvidia-smi")}
        )
    if act == "exit":
        print("the last line")
        sys.exit(3)
    if act == "allocate":
        exec(ALLOCATE + "; time.sleep(1.5)")
    if act == "child-allocates":
        subprocess.run([sys.executable, "-S", "-c", ALLOCATE])
    if act == "spin":
        spin = "import time\nend = time.time() + 2\nwhile time.time() < end: pass"
        for child in [subprocess.Popen([sys.executable, "-S", "-c", spin]) for _ in range(4)]:
            child.wait()
    if act == "flood-log":
        for _ in range(40):
            print("x" * 2**20)
        print("the last line")
    if act == "link-stages":
        (model / "stages.json").symlink_to(params["path"])
    if act == "pickle":
        (model / "stages.json").write_bytes(pickle.dumps([{"name": "final", "translate": True}]))
    if act == "read":
        figures["read"] = Path(params["path"]).read_text()
        figures["can_write"] = can_write(Path(params["path"]).parent)
    if act == "connect":
        with socket.socket() as client:
            figures["connected"] = client.connect_ex(("localhost", int(params["path"]))) == 0
        figures["no_proxy"], figures["proxy"] = os.environ.get("no_proxy"), os.environ.get("https_proxy")
        figures["certificate"] = (path := os.environ.get("SSL_CERT_FILE")) and Path(path).read_text()
    if act == "weights":
        files = sorted(Path(arguments[0]).iterdir())
        figures["weights"] = {path.name: len(path.read_bytes()) for path in files}
        figures["can_write"] = can_write(arguments[0]) or any(os.access(path, os.W_OK) for path in files)
    figures.update(device=device, flavour=os.environ.get("FLAVOUR"), arguments=arguments, resumed=resumed)


def translate(source, output):
    output = Path(output)
    if act == "link":
        output.symlink_to(params["path"])
    elif act == "pipe":
        os.mkfifo(output)
    elif act == "flood":
        output.write_bytes(b"x" * 20_000_000)
        time.sleep(300)
    else:
        output.write_bytes(Path(source).read_bytes().replace(b"fr", b"en"))
    if act == "link-folder":
        (output.parent / "away").symlink_to(Path(params["path"]).parent)
        Path("/tmp/away").symlink_to(Path(params["path"]).parent)


figures = {}
(train if command == "train" else translate)(*rest)
if act == "spy":
    # The secret is passed reversed, so that {params} does not contain it.
    # The output is the reference, and is not a leak.
    found = inspect_container(params["path"][::-1].encode())
    figures[command] = found | {"leaks": [path for path in found["leaks"] if path not in rest[1:]]}
Path(stats).write_text(json.dumps(figures))
