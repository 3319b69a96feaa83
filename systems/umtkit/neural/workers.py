"""Where neural work runs: in this process, or in one for each GPU, joined by torch.distributed."""

import ctypes
import os
import platform
import sys
import tempfile
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import timedelta
from pathlib import Path
from typing import TypeVar

import numpy as np
import torch
from torch import distributed, multiprocessing

from umtkit.stats import start_logging

T = TypeVar("T")
_M_TRIM_THRESHOLD, _M_MMAP_THRESHOLD = -1, -3  # from glibc's malloc.h
_TIMEOUT = timedelta(hours=12)  # A worker may wait while another back-translates or writes.


@dataclass(frozen=True)
class Worker:
    device: torch.device
    rank: int = 0
    count: int = 1

    def share(self, items: Sequence[T]) -> list[tuple[int, T]]:
        """This worker's items, with their numbers."""
        return list(enumerate(items))[self.rank :: self.count]

    def merged(self, results: dict[int, T]) -> dict[int, T]:
        """Combine this worker's results with those of all the others."""
        parts = [results] * self.count
        if self.count > 1:
            distributed.all_gather_object(parts, results)
        return {key: value for part in parts for key, value in part.items()}

    def uses_bfloat16(self, precision: str) -> bool:
        """`auto` uses bfloat16 only if the hardware has it, because emulation is slower than float32."""
        if precision != "auto":
            return precision == "bfloat16"
        if self.device.type == "cuda":
            return bool(torch.cuda.is_bf16_supported(including_emulation=False))
        return bool(torch.cpu.get_capabilities().get("avx512_bf16"))


@dataclass(frozen=True)
class Workers:
    devices: tuple[str, ...]
    threads: int = 1
    scratch: Path | None = None

    @staticmethod
    def on(device: str, threads: int, scratch: Path | None = None) -> "Workers":
        """The device `cuda` means one worker for each GPU that the job has."""
        if device != "cuda":
            return Workers((device,), threads, scratch)
        gpus = max(1, torch.cuda.device_count())
        return Workers(tuple(f"cuda:{number}" for number in range(gpus)), threads, scratch)

    def first(self) -> Worker:
        """A single worker in this process, on the first device."""
        _set_up(self.threads)
        return Worker(torch.device(self.devices[0]))

    def run(self, work: Callable[[Worker], None]) -> None:
        """Call `work` once for each device. It must leave its results in files."""
        if len(self.devices) == 1:
            work(self.first())
            return
        torch.cuda.empty_cache()  # Mapping may have left memory on the first card, which its worker needs.
        with tempfile.TemporaryDirectory(dir=self.scratch) as folder:
            multiprocessing.spawn(self._join, (Path(folder, "rendezvous"), work), len(self.devices))  # type: ignore[attr-defined,no-untyped-call]

    def _join(self, rank: int, rendezvous: Path, work: Callable[[Worker], None]) -> None:
        worker = Worker(torch.device(self.devices[rank]), rank, len(self.devices))
        _set_up(max(1, self.threads // worker.count))
        if rank == 0:
            start_logging()
        on_gpu = worker.device.type == "cuda"
        if on_gpu:
            torch.cuda.set_device(worker.device)
        # All workers are on one machine, and a job's container has only the loopback interface.
        for name in ("GLOO_SOCKET_IFNAME", "NCCL_SOCKET_IFNAME"):
            os.environ.setdefault(name, "lo" if sys.platform == "linux" else "lo0")
        store = distributed.FileStore(str(rendezvous), worker.count)  # type: ignore[attr-defined]
        distributed.init_process_group(
            "nccl" if on_gpu else "gloo", store=store, rank=rank, world_size=worker.count, timeout=_TIMEOUT
        )
        work(worker)
        distributed.destroy_process_group()


def _set_up(threads: int) -> None:
    """Set the threads, and keep kernels and memory for reuse, because batches come in many shapes."""
    torch.set_num_threads(threads)
    os.environ.setdefault("ONEDNN_PRIMITIVE_CACHE_CAPACITY", "8192")
    if platform.libc_ver()[0] == "glibc":
        ctypes.CDLL(None).mallopt(_M_TRIM_THRESHOLD, 2**30)
        ctypes.CDLL(None).mallopt(_M_MMAP_THRESHOLD, 2**25)


def seed_of(*path: int) -> int:
    """A seed for one piece of work. It does not depend on earlier work, or on which worker runs it."""
    return int(np.random.SeedSequence([len(path), *path]).generate_state(1)[0])
