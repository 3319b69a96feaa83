"""A system for tests. Its model is the same for every seed and text, unless it is taught or samples."""

import json
import os
import sys
import time
from pathlib import Path

command, params_file, model, cache, *rest = sys.argv[1:]
params, model, cache = json.loads(Path(params_file).read_text()), Path(model), Path(cache)


def record(command, **fields):
    with Path(os.environ["TOY_CALLS"]).open("a") as calls:
        calls.write(json.dumps({"command": command, **fields}) + "\n")


def train(seed, source, target):
    record("train", cache=[path.name for path in cache.parent.rglob("*") if path.is_file()])
    (model / "seed").write_text(seed if params["samples"] else "")
    (model / "text").write_text(Path(target).read_text() if params["taught"] else "")


def translate(source, output, stats, seed=None):
    record("translate", seed=seed)
    time.sleep(params["pause"])
    lines, path = Path(source).read_text().splitlines(), cache / "answers"
    answers = json.loads(path.read_text()) if path.exists() else {}
    ending = os.environ.get("TOY_ENDING", "")  # As a secret, it changes the output and no identity.
    for number, line in enumerate(line for line in lines if line not in answers):
        if number == params["stop_after"] or Path(os.environ["TOY_CALLS"] + ".fail").exists():
            Path(os.environ["TOY_CALLS"] + ".fail").unlink(missing_ok=True)
            sys.exit("the server has gone")
        record("request", line=line)
        answers[line] = line.replace("fr", "en", params["right"]) + ending
        path.write_text(json.dumps(answers))
    Path(output).write_text("".join(f"{answers[line]}\n" for line in lines))
    counts = {"requests": len(lines), "input_tokens": 100 * len(lines), "output_tokens": 7 * len(lines)}
    Path(stats).write_text(json.dumps(counts | {"replies_empty": 2}))


(train if command == "train" else translate)(*rest)
