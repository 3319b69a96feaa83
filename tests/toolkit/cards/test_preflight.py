"""The preflights, with a fake driver library and a fake torch whose cards are NumPy arrays."""

import json
import os
import shutil
import subprocess
import sys

import pytest
from tests.toolkit.defaults import SYSTEMS, default_params

from umtkit import preflight
from umtkit.cards import facts
from umtkit.errors import ToolkitError

pytestmark = pytest.mark.skipif(
    sys.platform != "linux" or not shutil.which("cc"), reason="needs Linux and a C compiler"
)

DRIVER = """
#include <string.h>
int cuInit(unsigned flags) { return 0; }
int cuDriverGetVersion(int *version) { *version = 13000; return 0; }
int cuDeviceGetCount(int *count) { *count = 2; return 0; }
int cuDeviceGet(int *device, int number) { *device = number; return 0; }
int cuDeviceGetName(char *name, int size, int device) { strcpy(name, device ? "1080 Ti" : "A100"); return 0; }
int cuDeviceGetAttribute(int *value, int attribute, int device) {
    *value = attribute == 75 ? (device ? 6 : 8) : attribute == 76 ? (device ? 1 : 0) : -1;
    return 0;
}
"""
TORCH = """
from types import SimpleNamespace
import numpy

__version__ = "2.13.0"
version = SimpleNamespace(cuda="13.0")
cuda = SimpleNamespace(get_arch_list=lambda: ["sm_75", "sm_80"])
equal, noise = numpy.array_equal, 0

class Tensor(numpy.ndarray):
    def float(self): return self
    def cpu(self): return self
    def to(self, device):
        if device == "cuda:1":
            raise RuntimeError("CUDA error: no kernel image is available for execution on the device")
        return self + noise

def arange(size): return numpy.arange(size).view(Tensor)
"""


@pytest.fixture(scope="module")
def driver(tmp_path_factory):
    folder = tmp_path_factory.mktemp("driver")
    command = ["cc", "-shared", "-fPIC", "-x", "c", "-", "-o", folder / "libcuda.so.1"]
    subprocess.run(command, input=DRIVER, text=True, check=True)
    return folder


@pytest.fixture
def fake_torch(driver, tmp_path, monkeypatch):
    def install(change=""):
        (tmp_path / "torch.py").write_text(f"{TORCH}\n{change}\n")

    install()
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setenv("PYTHONPATH", str(tmp_path))
    monkeypatch.setenv("LD_LIBRARY_PATH", str(driver), prepend=os.pathsep)
    return install


def test_the_product_runs_on_each_card_of_the_job(fake_torch):
    preflight.check({"neural": False}, "cuda", 1)
    with pytest.raises(ToolkitError, match=r"1080 Ti \(compute capability 6\.1\) is too old .*\+cu126"):
        preflight.check({"neural": False}, "cuda", 2)


def test_a_login_node_checks_only_the_build(fake_torch):
    preflight.check({"neural": False}, "cpu", 2)
    fake_torch("version.cuda = None")
    with pytest.raises(ToolkitError, match="is a build without CUDA"):
        preflight.check({"neural": False}, "cpu", 2)
    preflight.check({"neural": False}, "cpu", 0)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ("noise = 1", r"fails on A100 with .* \(CUDA 13\.0\): the product of two small matrices is wrong"),
        ("import os; os.kill(os.getpid(), 9)", "torch does not start in .*: exit status -9"),
        ("raise ImportError('no libcudnn.so.9')", "torch does not start in .*: ImportError: no libcudnn"),
    ],
)
def test_a_wrong_product_or_a_crash_is_reported(fake_torch, change, message):
    fake_torch(change)
    with pytest.raises(ToolkitError, match=message):
        preflight.check({"neural": False}, "cuda", 1)


def test_a_driver_that_hangs_is_reported(fake_torch, monkeypatch):
    fake_torch("import time; time.sleep(60)")
    monkeypatch.setattr(facts, "PROBE_SECONDS", 0.1)
    with pytest.raises(ToolkitError, match="gave no answer"):
        preflight.check({"neural": False}, "cuda", 1)


@pytest.mark.parametrize("first_line", ["#!{folder}/python", "#!/bin/sh"])
def test_fairseq_tries_the_torch_of_its_own_environment(fake_torch, tmp_path, first_line):
    folder = tmp_path / "fairseq"
    folder.mkdir()
    (folder / "torch.py").write_text(TORCH.replace("2.13.0", "2.3.1"))
    (folder / "python").write_text(f'#!/bin/sh\nPYTHONPATH={folder} exec {sys.executable} "$@"\n')
    (folder / "fairseq-train").write_text(first_line.format(folder=folder) + "\n")
    for name in ("python", "fairseq-train"):
        (folder / name).chmod(0o755)
    (tmp_path / "fairseq-train").symlink_to(folder / "fairseq-train")
    (tmp_path / "sentencepiece.py").touch()
    (tmp_path / "params.json").write_text(json.dumps(default_params("fairseq")))

    options = ["--model=.", f"--params={tmp_path}/params.json", "--device=cuda", "--gpus=2"]
    command = [sys.executable, SYSTEMS / "fairseq/wrapper.py", "preflight", *options]
    process = subprocess.run(
        command, env=os.environ | {"PATH": str(tmp_path)}, capture_output=True, text=True
    )
    assert process.returncode == 2
    assert "is too old for torch 2.3.1" in process.stderr
    assert "fairseq=0.12.3 'pytorch=*=cuda12*'" in process.stderr
