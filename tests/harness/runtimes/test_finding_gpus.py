"""Finding cards and MIG instances, with a fake nvidia-smi that prints the real one's formats."""

import os

import pytest

from umtbench.common.errors import InputError
from umtbench.runtimes.gpus import Gpu, find_gpus, require_gpus
from umtbench.runtimes.machine import this_machine

CARDS = """\
0, GPU-aa11, Tesla V100
1, GPU-bb22, NVIDIA A100
2, GPU-aa33, Tesla V100
"""
LISTING = """\
GPU 0: Tesla V100 (UUID: GPU-aa11)
GPU 1: NVIDIA A100 (UUID: GPU-bb22)
  MIG 3g.20gb     Device  0: (UUID: MIG-cc44)
  MIG 1g.5gb      Device  1: (UUID: MIG-dd55)
GPU 2: Tesla V100 (UUID: GPU-aa33)
"""


@pytest.fixture(autouse=True)
def nvidia_smi(tmp_path, monkeypatch):
    def install(cards, listing):
        program = tmp_path / "nvidia-smi"
        program.write_text(f"#!/bin/sh\nif [ $1 = -L ]; then echo '{listing}'; else echo '{cards}'; fi\n")
        program.chmod(0o755)

    monkeypatch.setenv("PATH", f"{tmp_path}{os.pathsep}{os.environ['PATH']}")
    monkeypatch.delenv("CUDA_VISIBLE_DEVICES", raising=False)
    install(CARDS, LISTING)
    return install


def test_the_instances_of_a_divided_card_take_its_place():
    assert find_gpus() == [
        Gpu("0", "GPU-aa11", "Tesla V100", card="GPU-aa11"),
        Gpu("1:0", "MIG-cc44", "NVIDIA A100 MIG 3g.20gb", card="GPU-bb22"),
        Gpu("1:1", "MIG-dd55", "NVIDIA A100 MIG 1g.5gb", card="GPU-bb22"),
        Gpu("2", "GPU-aa33", "Tesla V100", card="GPU-aa33"),
    ]


@pytest.mark.parametrize(
    ("visible", "uuids"),
    [
        ("MIG-dd55", ["MIG-dd55"]),
        ("MIG-dd55,MIG-cc", ["MIG-dd55", "MIG-cc44"]),
        ("2, 0", ["GPU-aa33", "GPU-aa11"]),
        ("GPU-aa3,0", ["GPU-aa33", "GPU-aa11"]),
        ("1", ["MIG-cc44", "MIG-dd55"]),
        ("GPU-bb22,MIG-cc44", ["MIG-cc44", "MIG-dd55"]),
        ("0,GPU-aa11", ["GPU-aa11"]),
        ("2,-1,0", ["GPU-aa33"]),
        ("GPU-aa", []),
        ("MIG-ee66", []),
        ("3", []),
        ("NoDevFiles", []),
        ("", []),
    ],
)
def test_cuda_visible_devices_chooses_the_gpus_and_their_order(monkeypatch, visible, uuids):
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", visible)
    assert [gpu.uuid for gpu in find_gpus()] == uuids


def test_a_number_counts_only_the_cards_that_the_process_may_open(nvidia_smi, monkeypatch):
    nvidia_smi("2, GPU-aa33, Tesla V100", "GPU 2: Tesla V100 (UUID: GPU-aa33)")
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "0")
    assert require_gpus(1, "toy") == ("GPU-aa33",)


def test_only_a_job_with_one_gpu_gets_a_mig_instance():
    assert require_gpus(1, "toy") == ("GPU-aa11", "MIG-cc44", "MIG-dd55", "GPU-aa33")
    assert require_gpus(2, "toy") == ("GPU-aa11", "GPU-aa33")
    with pytest.raises(InputError, match=r"MIG instance .* 2 whole cards can be seen; pass gpus=1"):
        require_gpus(3, "toy")


def test_the_results_name_the_instance_and_not_the_whole_card():
    assert this_machine(["MIG-dd55"]).gpus == ("NVIDIA A100 MIG 1g.5gb",)
