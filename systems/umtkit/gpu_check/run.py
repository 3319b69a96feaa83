"""Runs every check and measurement, and goes on after one that fails."""

from collections.abc import Callable, Iterator
from dataclasses import asdict
from functools import partial

import torch

from umtkit.gpu_check.findings import REPORT_IT, Deviation, Finding, judge
from umtkit.gpu_check.networks import check_search, check_training
from umtkit.gpu_check.similarities import check_induction, check_mapping
from umtkit.gpu_check.speeds import PRESETS, measure_speeds
from umtkit.neural.workers import Worker, Workers
from umtkit.unsupervised.torch_backend import TorchBackend

_PAPER_TIME = 3  # times as long as the other measurements


def run_checks(device: str, threads: int, seconds: float) -> Iterator[Finding]:
    """`seconds` is the time for each measurement of speed. With 0, no speed is measured."""
    card, backend = Workers((device,), threads).first(), TorchBackend(device)
    yield _compare("mapping", partial(check_mapping, backend))
    yield _compare("induction", partial(check_induction, backend))
    yield _compare("training", partial(check_training, card))
    yield _compare("search", partial(check_search, card))
    if seconds:
        cpu = Workers(("cpu",), threads).first()
        yield time_preset("small", cpu, seconds)
        yield time_preset("small", card, seconds)
        yield time_preset("paper", card, _PAPER_TIME * seconds)


def _compare(check: str, find_deviations: Callable[[], list[Deviation]]) -> Finding:
    try:
        return judge(check, find_deviations())
    except Exception as error:  # Whatever a card raises is the result of its check.
        return _failure(check, error)


def time_preset(preset: str, worker: Worker, seconds: float) -> Finding:
    on_cpu = worker.device.type == "cpu"
    check = f"{preset} on {'CPU' if on_cpu else 'GPU'}"
    try:
        speeds = measure_speeds(PRESETS[preset], worker, seconds)
    except torch.OutOfMemoryError:
        remedy = "free the card's memory, or use a larger card for this preset"
        return Finding(check, "note", f"the card has too little free memory for the preset {preset}", remedy)
    except Exception as error:
        return _failure(check, error)
    precision = "bfloat16" if worker.uses_bfloat16("auto") else "float32"
    detail = (
        f"per second: {speeds.mapping_iterations:,.1f} iterations of mapping, "
        f"{speeds.training_tokens:,.0f} tokens of training in {precision}, "
        f"{speeds.search_tokens:,.0f} tokens of beam search"
    )
    if on_cpu:
        detail += f" (threads: {torch.get_num_threads()})"
    return Finding(check, "ok", detail, None, asdict(speeds))


def _failure(check: str, error: Exception) -> Finding:
    first_line = str(error).strip().partition("\n")[0]
    return Finding(check, "fault", f"stopped with {type(error).__name__}: {first_line}", REPORT_IT)
