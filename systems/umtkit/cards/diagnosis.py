"""Explains why torch cannot compute on a card."""

import re
import sys
from collections.abc import Callable, Sequence

from umtkit.cards.builds import BUILDS, OLDEST_DRIVERS, Build, code_runs_on, in_image, install_with_pip
from umtkit.cards.facts import Card, CardError, Driver, Facts, find_facts

Installer = Callable[[Build], str]
"""Says how to install a build."""

_OUT_OF_MEMORY = re.compile("out of memory|ALLOC_FAILED")
_FREE_THE_CARD = "see in `nvidia-smi` which programs use it, or name another card in CUDA_VISIBLE_DEVICES"


def require_cards(
    gpus: int, python: Sequence[str] = (sys.executable,), installer: Installer = install_with_pip
) -> Facts:
    """Raise CardError unless the torch of `python` computes a product on each of the first `gpus` cards.

    With 0 cards, as on a cluster's login node, only the build is checked.
    """
    facts = find_facts(python, gpus)
    diagnose(facts, installer)
    return facts


def diagnose(facts: Facts, installer: Installer) -> None:
    """Raise CardError for the most basic fault in the facts, if there is one."""
    driver, failure = facts.driver, facts.failure
    if not facts.torch_cuda:
        raise CardError(f"{facts.torch_label} is a build without CUDA", _needed_build(driver, installer))
    if not failure:
        return
    if not driver:
        remedy = f"install {_driver_for(_major(facts.torch_cuda))}, or pass gpus=0"
        if in_image():
            remedy = "check that `nvidia-smi` works on the host, and that the container is given a GPU"
        raise CardError("NVIDIA's driver library, libcuda.so.1, is not found", remedy)
    if driver.error or failure.card >= len(driver.cards):
        raise _missing_card(driver)

    card = driver.cards[failure.card]
    if _lacks_code(facts.architectures, card):
        age = "old" if card.capability < min(map(_capability_of, facts.architectures)) else "new"
        capability = f"compute capability {card.capability / 10:.1f}"
        cause = f"{card.name} ({capability}) is too {age} for {facts.torch_label}"
        raise CardError(cause, _needed_build(driver, installer))
    if driver.cuda[0] < _major(facts.torch_cuda):
        raise _old_driver(facts.torch_label, _major(facts.torch_cuda), driver, installer)
    if _OUT_OF_MEMORY.search(failure.error):
        raise CardError(f"{card.name} has no free memory", _FREE_THE_CARD)
    if "busy or unavailable" in failure.error:
        raise CardError(f"{card.name} is busy, or its compute mode refuses this process", _FREE_THE_CARD)
    cause = f"{facts.torch_label} fails on {card.name} with {driver.label}: {failure.error}"
    raise CardError(cause, "look for errors in `nvidia-smi -q`, and try another card or a newer driver")


def _missing_card(driver: Driver) -> CardError:
    if driver.error and driver.error != "CUDA_ERROR_NO_DEVICE":
        return CardError(
            f"{driver.label} does not start: {driver.error}",
            "see whether `nvidia-smi` works, and restart the machine if its driver was updated",
        )
    return CardError(
        f"CUDA sees too few GPUs ({len(driver.cards)})",
        "check `nvidia-smi -L` and CUDA_VISIBLE_DEVICES, or ask for fewer with gpus=",
    )


def _old_driver(torch_label: str, cuda: int, driver: Driver, installer: Installer) -> CardError:
    cause = f"{driver.label} is too old for {torch_label}"
    builds = _builds_for(driver.cards)
    if usable := [build for build in builds if build.cuda <= driver.cuda[0]]:
        return CardError(cause, f"{installer(usable[0])}, or install {_driver_for(cuda)}")
    return CardError(cause, f"install {_driver_for(cuda)}")


def _needed_build(driver: Driver | None, installer: Installer) -> str:
    """Prefer a build that runs on the present driver, because few users of a cluster can change that."""
    if not driver:
        return f"{installer(BUILDS[0])}, or choose a build for the card in docs/gpus.md"
    builds = _builds_for(driver.cards)
    if not builds:
        return "the tested version of torch has no build for these cards, so install another version"
    if usable := [build for build in builds if build.cuda <= driver.cuda[0]]:
        return installer(usable[0])
    return f"install {_driver_for(builds[0].cuda)}, and {installer(builds[0])}"


def _builds_for(cards: Sequence[Card]) -> list[Build]:
    return [
        build for build in BUILDS if all(code_runs_on(card.capability, build.capabilities) for card in cards)
    ]


def _lacks_code(architectures: Sequence[str], card: Card) -> bool:
    """The driver can compile PTX for any later card. An older torch lists nothing if CUDA does not start."""
    machine_code = [_capability_of(name) for name in architectures if name.startswith("sm_")]
    ptx = [_capability_of(name) for name in architectures if name.startswith("compute_")]
    has_code = code_runs_on(card.capability, machine_code) or any(code <= card.capability for code in ptx)
    return bool(architectures) and not has_code


def _capability_of(architecture: str) -> int:
    """90 for `sm_90a`."""
    return int(re.sub(r"\D", "", architecture))


def _major(version: str) -> int:
    return int(version.partition(".")[0])


def _driver_for(cuda: int) -> str:
    if cuda in OLDEST_DRIVERS:
        return f"NVIDIA's driver {OLDEST_DRIVERS[cuda]} or later"
    return f"an NVIDIA driver for CUDA {cuda}"
