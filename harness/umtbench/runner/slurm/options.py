"""Chooses sbatch's options, and the variables of the environment that sbatch may read."""

import math
import os
from collections.abc import Collection

from umtbench.runner.prepared_system import PreparedSystem
from umtbench.runner.settings import RunSettings

_SCORING_MEMORY = 10**9  # It is added to the system's memory cap.

_MEMORY_OPTIONS = {"mem", "mem_per_cpu", "mem_per_gpu"}
_GPU_OPTIONS = {"gpus", "gpus_per_node", "gpus_per_socket", "gpus_per_task"}

# The variable SBATCH_NAME stands for the option --name, except for these.
_OPTION_OF_VARIABLE = {
    "SBATCH_BURST_BUFFER": "bb",
    "SBATCH_CPU_FREQ_REQ": "cpu_freq",
    "SBATCH_MEM_PER_NODE": "mem",
    "SBATCH_REQ_SWITCH": "switches",
    "SBATCH_SEGMENT_SIZE": "segment",
    "SBATCH_WAIT4SWITCH": "switches",
}
_UNUSED_VARIABLES = {
    # umtbench finds its tasks and their logs by these.
    *("SBATCH_ARRAY_INX", "SBATCH_JOB_NAME", "SBATCH_OUTPUT", "SBATCH_ERROR", "SBATCH_OPEN_MODE"),
    # A task is queued again near its time limit.
    *("SBATCH_TIMELIMIT", "SBATCH_SIGNAL", "SBATCH_REQUEUE", "SBATCH_NO_REQUEUE"),
    # `threads` sets the cores.
    *("SBATCH_CPUS_PER_GPU", "SBATCH_TRES_PER_TASK"),
    # A task needs the environment that its jobs' identity was computed from.
    *("SBATCH_EXPORT", "SBATCH_GET_USER_ENV"),
    # sbatch must return at once.
    "SBATCH_WAIT",
}
_SET_BY_AN_ALLOCATION = ("SBATCH_CPU_BIND", "SBATCH_MEM_BIND")


def sbatch_options(settings: RunSettings, system: PreparedSystem) -> dict[str, str]:
    """Return the long options for a system's tasks, with `_` for `-`. A flag has an empty value."""
    options = {name.replace("-", "_"): value for name, value in settings.slurm.items() if name != "time"}
    options["requeue"] = ""
    if system.setting.gpus and not options.keys() & {"gres", *_GPU_OPTIONS}:
        options["gpus_per_node"] = str(system.setting.gpus)
    memory = settings.limits(system.snapshot.system.manifest.resources).memory
    if memory and not options.keys() & _MEMORY_OPTIONS:
        options["mem"] = f"{math.ceil((memory + _SCORING_MEMORY) / 2**20)}M"
    # SLURM_CLUSTERS must not reach the nodes, where it would send `scontrol requeue` to another cluster.
    by_priority = [options.pop("clusters", None), options.pop("cluster", None)]
    by_priority += [os.environ.get("SLURM_CLUSTERS"), os.environ.get("SBATCH_CLUSTERS")]
    if clusters := next(filter(None, by_priority), None):
        options["clusters"] = clusters
    return options


def sbatch_variables(options: Collection[str]) -> dict[str, str]:
    """Return the SBATCH_ variables that agree with these options. For sbatch, a variable has priority."""
    decided = {"clusters", *options}
    if decided & _MEMORY_OPTIONS:
        decided |= _MEMORY_OPTIONS
    if decided & {"gres", *_GPU_OPTIONS}:
        decided |= _GPU_OPTIONS
        if "gpu" in os.environ.get("SBATCH_GRES", ""):  # It may ask for other things, such as a local disk.
            decided.add("gres")
    return {
        name: value
        for name, value in os.environ.items()
        if name.startswith("SBATCH_")
        and name not in _UNUSED_VARIABLES
        and not name.startswith(_SET_BY_AN_ALLOCATION)
        and _OPTION_OF_VARIABLE.get(name, name.removeprefix("SBATCH_").lower()) not in decided
    }
