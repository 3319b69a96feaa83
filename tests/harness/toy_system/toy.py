"""A system for tests. It writes every call, and all that it was handed, to the file named by TOY_CALLS."""

import json
import os
import subprocess
import sys
import time
from pathlib import Path

command, params_file, model, *rest = sys.argv[1:]
params = json.loads(Path(params_file).read_text())
fault, model = params["fault"], Path(model)
ALLOCATE = "block = b'x' * 200_000_000"


def lines(path):
    return Path(path).read_bytes().decode().split("\n")[:-1]


def record(**fields):
    with Path(os.environ["TOY_CALLS"]).open("a") as calls:
        calls.write(json.dumps({"command": command, "params": params, "pid": os.getpid(), **fields}) + "\n")


def nearby_text():
    """Every file in or beside a folder that holds something handed over, and the environment."""
    handed = [Path(word) for word in sys.argv[1:] if word.startswith("/")]
    tops = {path.parent if path.is_dir() else path.parent.parent for path in handed}
    files = [path for top in tops for path in top.rglob("*") if path.is_file()]
    return "\n".join([*(path.read_text() for path in files), *os.environ.values()])


def train(seed, until, stats, cache, threads, *texts):
    resumed = (model / "seed").exists()
    (model / "seed").write_text(seed)
    child = None
    if fault == "hang" and not resumed:
        child = subprocess.Popen(["sleep", "300"], start_new_session=sys.platform == "linux")
    record(
        seed=int(seed),
        until=until,
        resumed=resumed,
        cache=cache,
        gpus=os.environ.get("CUDA_VISIBLE_DEVICES"),
        threads=[threads, *(os.environ[f"{name}_NUM_THREADS"] for name in ("OMP", "OPENBLAS", "MKL"))],
        texts=list(map(lines, texts)),
        child=child and child.pid,
        nearby=nearby_text() if fault == "spy" else "",
    )
    if child:
        child.wait()
    while fault == "wait" and '{"command": "go"}' not in Path(os.environ["TOY_CALLS"]).read_text():
        time.sleep(0.02)
    if fault == "exit" or (fault == "exit-seed-2" and seed == "2") or (fault == "exit-once" and not resumed):
        print("a <b>bold</b> claim [/red]")
        sys.exit(3)
    if fault == "allocate":
        exec(ALLOCATE)
    if fault == "child-allocates":
        subprocess.run([sys.executable, "-S", "-c", ALLOCATE])
    if fault == "children-allocate":
        hold = "import time; block = b'x' * 35_000_000; time.sleep(300)"
        for process in [subprocess.Popen([sys.executable, "-S", "-c", hold]) for _ in range(3)]:
            process.wait()
    if fault == "spoil-input":
        Path(texts[0]).write_text("changed\n")
    if params["stages"]:
        stages = [{"name": "mapping", "lexicon": True}]
        stages += [{"name": name, "translate": True} for name in ("rough", "refined") if until == "end"]
        (model / "stages.json").write_text(json.dumps(stages))
    if fault == "bad-stages":
        (model / "stages.json").write_text('[{"name": "only", "translates": true}]')
    figures = {"weight": params["weight"], "notes": [params["note"]] if params["note"] else []}
    Path(stats).write_text("{" if fault == "bad-stats" else json.dumps(figures))


def apply(stage, source, output, language):
    given = lines(source)
    record(stage=stage, input=given, language=language, nearby=nearby_text() if fault == "spy" else "")
    old, new = ("fr", "en") if language == "fr" else ("en", "fr")
    result = [line.replace(old, new) for line in given]
    if stage == "rough":
        result = [line.replace(old, new, 4) for line in given]
    if fault == "blank" or (model / "seed").read_text() in map(str, params["collapse_seeds"]):
        result = [""] * len(given)
    if fault.startswith("deciphers-"):
        result = [line.replace(old, new, int(fault[-1]) + n % 2) for n, line in enumerate(given)]
    if fault == "one-word":
        result[1:] = [""] * (len(given) - 1)
    if fault == "tokenise":
        result = [line.replace(".", " .") for line in result]
    if fault == "drop":
        result.pop()
    if fault != "silent":
        Path(output).write_bytes(b"\xff" * (fault == "latin") + "".join(f"{x}\n" for x in result).encode())


(train if command == "train" else apply)(*rest)
