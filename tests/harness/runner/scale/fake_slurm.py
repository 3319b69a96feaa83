"""`fake_slurm.py STATE sbatch|squeue ...`: two clusters, `home` and `far`, whose tasks are in a JSON file."""

import json
import os
import sys
from pathlib import Path

state_path, command, *words = sys.argv[1:]
state = json.loads(Path(state_path).read_text())
live = [task for task in state["tasks"] if task["state"] == "PENDING"]


def parse(options):
    return dict(option.removeprefix("--").partition("=")[::2] for option in options)


def clusters_of(given):
    names = ["home", "far"] if given == "all" else (given or "home").split(",")
    if not (reachable := [name for name in names if name in state["up"]]):
        sys.exit(f"{command}: error: '{given}' can't be reached now, or it is an invalid entry for --cluster")
    return reachable


def sbatch(script):
    lines = Path(script).read_text().splitlines()
    options = parse(line.split()[1] for line in lines if line.startswith("#SBATCH"))
    given = os.environ.get("SLURM_CLUSTERS") or os.environ.get("SBATCH_CLUSTERS") or options.get("clusters")
    cluster = clusters_of(given)[-1]
    last, _, at_once = options.get("array", "0-0%1").removeprefix("0-").partition("%")
    size = int(last) + 1
    if "array" in options and size > state["array_size"]:
        sys.exit("sbatch: error: Batch job submission failed: Invalid job array specification")
    if len(live) + size > state["submit_limit"]:
        sys.exit("sbatch: error: QOSMaxSubmitJobPerUserLimit\nsbatch: error: Batch job submission failed")
    number = len({task["name"] for task in state["tasks"] if task["cluster"] == cluster}) + 1
    variables = {name: value for name, value in os.environ.items() if name.startswith(("SBATCH_", "SLURM_"))}
    array = {"name": options["job-name"], "cluster": cluster, "at_once": int(at_once), "state": "PENDING"}
    for index in range(size):
        task = (
            {"id": f"{number}_{index}", "index": index} if size > 1 else {"id": str(number), "index": "N/A"}
        )
        state["tasks"].append(array | task | {"options": options, "variables": variables, "preempted": "N/A"})
    Path(state_path).write_text(json.dumps(state))
    print(f"Submitted batch job {number}" + (f" on cluster {cluster}" if given else ""))


def squeue(*words):
    options = parse(words)
    given = options.get("clusters") or os.environ.get("SLURM_CLUSTERS")
    row = options.get("format", "%i %T {preempted}")
    for code, key in {"%j": "name", "%K": "index", "%i": "id", "%T": "state"}.items():
        row = row.replace(code, f"{{{key}}}")
    for cluster in clusters_of(given):
        print(f"CLUSTER: {cluster}\nNAME STATE TIME" if given else "NAME STATE TIME")
        for task in state["tasks"] if options.get("states") == "all" else live:
            if task["cluster"] == cluster and task["name"] in options.get("name", task["name"]):
                print(row.replace("%r", "Priority").format(**task))
        print()


(sbatch if command == "sbatch" else squeue)(*words)
