"""The advice for each way in which torch can fail on a card. The error texts are those of torch and CUDA."""

import pytest

from umtkit.cards.builds import BUILDS, TORCH_INDEX, install_with_pip
from umtkit.cards.diagnosis import diagnose
from umtkit.cards.facts import CardError, Facts

CUDA_13 = {
    "torch": "2.13.0+cu130",
    "torch_cuda": "13.0",
    "architectures": ["sm_75", "sm_80", "sm_86", "sm_90", "sm_100", "sm_120"],
}
CUDA_12 = {
    "torch": "2.13.0+cu126",
    "torch_cuda": "12.6",
    "architectures": ["sm_50", "sm_60", "sm_70", "sm_75", "sm_80", "sm_86", "sm_90a"],
}
WITH_PTX = CUDA_12 | {"architectures": ["sm_90", "compute_90"]}
UNLISTED = CUDA_13 | {"architectures": []}
NO_CUDA = {"torch": "2.13.0+cpu", "torch_cuda": None, "architectures": []}

CAPABILITIES = {"K80": 37, "GTX 1080 Ti": 61, "V100": 70, "A100": 80, "L4": 89, "B200": 100, "Next": 130}
DRIVERS = {470: (11, 4), 535: (12, 2), 570: (12, 8), 580: (13, 0)}
NO_KERNEL = "CUDA error: no kernel image is available for execution on the device"
OLD_DRIVER = "The NVIDIA driver on your system is too old (found version 12020)."
NO_MEMORY = "CUDA error: out of memory"
BUSY = "CUDA error: CUDA-capable device(s) is/are busy or unavailable"


def facts(build, cards, release, error, *, driver_error=""):
    """The failure is on the last card."""
    listed = [{"name": name, "capability": CAPABILITIES[name]} for name in cards]
    driver = {"release": f"{release}.1", "cuda": DRIVERS[release], "error": driver_error, "cards": listed}
    return Facts(**build, driver=driver, failure={"card": max(0, len(cards) - 1), "error": error})


def refusal(found, installer=lambda build: f"get {build.name}"):
    with pytest.raises(CardError) as raised:
        diagnose(found, installer)
    return raised.value


@pytest.mark.parametrize(
    ("build", "cards", "release", "error", "cause", "remedy"),
    [
        (NO_CUDA, ["A100"], 580, "", "torch 2.13.0+cpu is a build without CUDA", "get cu130"),
        (NO_CUDA, ["A100"], 535, "", "without CUDA", "get cu126"),
        (NO_CUDA, ["A100", "V100"], 580, "", "without CUDA", "get cu126"),
        (NO_CUDA, ["V100"], 470, "", "without CUDA", "install NVIDIA's driver 525 or later, and get cu126"),
        (
            CUDA_13,
            ["V100"],
            580,
            NO_KERNEL,
            "V100 (compute capability 7.0) is too old for torch",
            "get cu126",
        ),
        # A newer driver would not help this card.
        (CUDA_13, ["GTX 1080 Ti"], 535, OLD_DRIVER, "(compute capability 6.1) is too old", "get cu126"),
        (CUDA_12, ["B200"], 580, NO_KERNEL, "B200 (compute capability 10.0) is too new", "get cu130"),
        (CUDA_12, ["B200"], 570, NO_KERNEL, "too new", "get cu129"),
        (
            CUDA_13,
            ["L4"],
            535,
            OLD_DRIVER,
            "driver 535.1 (CUDA 12.2) is too old for torch 2.13.0+cu130 (CUDA 13.0)",
            "get cu126, or install NVIDIA's driver 580 or later",
        ),
        (
            UNLISTED,
            ["A100"],
            470,
            OLD_DRIVER,
            "(CUDA 11.4) is too old",
            "install NVIDIA's driver 580 or later",
        ),
    ],
)
def test_the_remedy_names_a_build_that_fits_the_cards_and_the_driver(
    build, cards, release, error, cause, remedy
):
    found = refusal(facts(build, cards, release, error))
    assert cause in found.cause
    assert found.remedy == remedy


@pytest.mark.parametrize(
    ("build", "cards", "error", "message"),
    [
        (CUDA_13, ["K80"], NO_KERNEL, "too old .* has no build for these cards"),
        (CUDA_13, ["Next"], NO_KERNEL, "too new .* has no build for these cards"),
        (CUDA_13, ["A100", "L4"], NO_MEMORY, "L4 has no free memory; see in `nvidia-smi`"),
        (CUDA_13, ["L4"], "CUDA error: CUBLAS_STATUS_ALLOC_FAILED when calling", "no free memory"),
        (WITH_PTX, ["B200"], NO_MEMORY, "no free memory"),
        (CUDA_13, ["A100"], BUSY, "A100 is busy"),
        (CUDA_13, ["A100"], "uncorrectable ECC error", r"fails on A100 with driver 580\.1 .*ECC error"),
        (CUDA_13, [], "No CUDA GPUs are available", r"too few GPUs \(0\)"),
    ],
)
def test_other_failures_do_not_recommend_a_build(build, cards, error, message):
    with pytest.raises(CardError, match=message) as raised:
        diagnose(facts(build, cards, 580, error), install_with_pip)
    assert "pip" not in raised.value.remedy


def test_a_driver_that_is_missing_or_does_not_start_is_named():
    broken = facts(CUDA_13, [], 580, "Error 803", driver_error="CUDA_ERROR_SYSTEM_DRIVER_MISMATCH")
    assert refusal(broken).cause.endswith("does not start: CUDA_ERROR_SYSTEM_DRIVER_MISMATCH")
    missing = refusal(broken.model_copy(update={"driver": None}))
    assert "libcuda.so.1" in missing.cause
    assert "driver 580 or later" in missing.remedy


def test_the_remedy_is_a_command_for_pip_or_an_argument_for_an_image(monkeypatch):
    v100 = facts(CUDA_13, ["V100"], 580, NO_KERNEL)
    remedy = refusal(v100, install_with_pip).remedy
    assert remedy.endswith(f"-m pip install torch==2.13.0+cu126 --index-url {TORCH_INDEX}/cu126`")
    monkeypatch.setenv("UMTKIT_IMAGE", "1")
    assert refusal(v100, install_with_pip).remedy == "build the image with gpus=1 build.TORCH=cu126"


@pytest.mark.neural
def test_the_table_of_builds_is_that_of_torch():
    import torch

    for build in BUILDS:
        version = f"{build.cuda}.{build.name[-1]}"
        assert set(build.capabilities) == torch.cuda.PYTORCH_RELEASES_CODE_CC[version]["x86_64"]
