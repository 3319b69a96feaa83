"""`bench pack`."""

import shlex

from umtbench.cli.output import show
from umtbench.common.units import show_memory
from umtbench.runner.pack import PackSettings, pack_images


def pack(keys: PackSettings) -> int:
    if paths := pack_images(keys):
        files = "\n".join(f"{path} ({show_memory(path.stat().st_size)})" for path in paths)
        run_keys = shlex.join(["runtime=apptainer", f"images={keys.to}"])
        show(files, f"Copy the folder to the other machine, and add to `bench run`: {run_keys}")
    return 0
