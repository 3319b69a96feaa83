"""Writes the command line of a container. Every restriction on what the container can reach is set here."""

import csv
import io
import os
import subprocess
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from tempfile import TemporaryFile

from umtbench.runtimes.apptainer.gpu_devices import other_devices
from umtbench.runtimes.apptainer.program import find_program
from umtbench.runtimes.containers.command import HOME
from umtbench.runtimes.containers.layout import Bind

_OPTIONS = (
    "--containall",  # Its own processes, IPC and /dev, and none of the caller's variables.
    "--hostname=job",
    "--no-privs",
    "--no-home",
    # `bind-paths` and `hostfs` are the folders that a cluster mounts in every container, such as /scratch.
    "--no-mount=bind-paths,hostfs,cwd,home,tmp,sys",
    "--no-eval",  # Arguments and variables are not read as shell code.
    "--no-rocm",
)
_NO_NETWORK = ("--net", "--network=none")
# Apptainer itself needs these to find its helper programs and NVIDIA's libraries. They stay outside.
_FOR_APPTAINER = ("PATH", "LD_LIBRARY_PATH")
# The files of the kernel that uid 0 may write even without capabilities.
_WRITABLE_BY_ROOT = ("/proc/bus", "/proc/fs", "/proc/irq", "/proc/mtrr", "/proc/sys", "/proc/sysrq-trigger")
_SCRIPT_SECONDS = 120
_SCRIPT_BYTES = 2**20


@dataclass(frozen=True)
class Container:
    rootfs: Path
    temporary: Path
    """A folder for the files that are mounted over others. It must last as long as the container."""
    workdir: str = "/"
    binds: Sequence[Bind] = ()
    variables: Mapping[str, str] = field(default_factory=dict)
    gpus: Sequence[str] = ()
    network: bool = False

    @property
    def folder(self) -> Path:
        """Apptainer starts here. The image has a relative path, so that it is never taken for an address."""
        return self.rootfs.parent

    def words(self, command: Sequence[str]) -> list[str]:
        return [
            *(find_program(), "--silent", "--nocolor", "exec", *_OPTIONS),
            *(() if self.network else _NO_NETWORK),
            *["--userns"] * (os.geteuid() == 0),
            "--nv" if self.gpus else "--no-nv",
            f"--home={self.variables.get('HOME', HOME)}",
            f"--pwd={self.workdir}",
            *map(_mount_option, [self._hosts_file(), *self._kernel_binds(), *self.binds]),
            f"./{self.rootfs.name}",
            *command,
        ]

    def environment(self) -> dict[str, str]:
        """Return Apptainer's own environment. Any user can read arguments, so secrets are passed this way."""
        own = {name: os.environ[name] for name in _FOR_APPTAINER if name in os.environ}
        # A cluster may have set Apptainer to mount GPUs with nvidia-container-cli, which reads this.
        own["NVIDIA_VISIBLE_DEVICES"] = ",".join(self.gpus) or "void"
        passed = {name: value for name, value in self.variables.items() if name != "HOME"}
        return own | {f"APPTAINERENV_{name}": value for name, value in passed.items()}

    def run_script(self, script: str) -> subprocess.CompletedProcess[str]:
        """Run a short script of the harness with the image's /bin/sh, which may print any amount."""
        words, env = self.words(["/bin/sh", "-c", script]), self.environment()
        with TemporaryFile(dir=self.temporary) as out, TemporaryFile(dir=self.temporary) as err:
            try:
                status = subprocess.call(
                    words,
                    cwd=self.folder,
                    env=env,
                    stdin=subprocess.DEVNULL,
                    stdout=out,
                    stderr=err,
                    timeout=_SCRIPT_SECONDS,
                )
            except subprocess.TimeoutExpired:
                return subprocess.CompletedProcess(words, 1, "", f"no answer in {_SCRIPT_SECONDS} seconds")
            texts = (
                os.pread(file.fileno(), _SCRIPT_BYTES, 0).decode(errors="replace") for file in (out, err)
            )
            return subprocess.CompletedProcess(words, status, *texts)

    def _hosts_file(self) -> Bind:
        """A job's processes may find each other by these names, as those of torch.distributed do."""
        known = Path("/etc/hosts").read_bytes() if self.network else b""
        (self.temporary / "hosts").write_bytes(b"127.0.0.1 localhost job\n::1 localhost\n" + known)
        return Bind(self.temporary / "hosts", "/etc/hosts")

    def _kernel_binds(self) -> list[Bind]:
        empty, locked = self.temporary / "empty", self.temporary / "locked"
        empty.mkdir()
        locked.touch(mode=0)
        binds = [Bind(Path("/sys"), "/sys")]
        # The file systems below /sys would stay writable, and a user may control processes through cgroups.
        binds += [Bind(empty, folder) for folder in _mounts_below_sys()]
        if os.geteuid() == 0:
            binds += [Bind(Path(path), path) for path in _WRITABLE_BY_ROOT if Path(path).exists()]
        # `--nv` mounts every card, and a command could change CUDA_VISIBLE_DEVICES.
        return binds + [Bind(locked, str(device)) for device in other_devices(self.gpus)]


def _mounts_below_sys() -> list[str]:
    lines = Path("/proc/self/mountinfo").read_text(errors="replace").splitlines()
    points = {point for line in lines if (point := line.split()[4]).startswith("/sys/")}
    topmost = (point for point in points if points.isdisjoint(map(str, Path(point).parents)))
    return sorted(point for point in topmost if os.path.isdir(point))  # noqa: PTH112 (it never raises)


def _mount_option(bind: Bind) -> str:
    """Unlike `--bind`, this option is CSV, so a path may hold commas and colons."""
    fields = ["type=bind", f"source={bind.source.resolve()}", f"destination={bind.target}"]
    text = io.StringIO()
    csv.writer(text).writerow(fields if bind.writable else [*fields, "ro"])
    return "--mount=" + text.getvalue().removesuffix("\r\n")
