"""A system for testing `bench check`. Each fault is one that real systems have."""

import json
import os
import sys
import time
from pathlib import Path

command, params, model, *rest = sys.argv[1:]
faults, model = json.loads(Path(params).read_text())["faults"], Path(model)


def read(path, encoding="utf-8"):
    return Path(path).read_bytes().decode(encoding).split("\n")[:-1]


def write(path, lines):
    Path(path).write_bytes("".join(f"{line}\n" for line in lines).encode())


def stop_if(fault, condition=True):
    if fault in faults and condition:
        sys.exit(f"the log of {fault}")


def train(until, cache, source, seed):
    stop_if("train-exits")
    stop_if("train-bars", any("|||" in line for line in read(source)))
    stop_if("until-exits", until == "lexicon")
    if "train-hangs" in faults:
        time.sleep(300)
    if "own-folder" in faults:
        Path("checkpoint").write_text("1")
    # Kept in {cache}, so that only a run which shares nothing with the first can see it differ.
    noise = Path(cache, f"noise-{until}")
    if not noise.exists():
        noise.write_text(os.urandom(8).hex() if "unseeded" in faults else "")
    (model / "noise").write_text(noise.read_text())
    stages = [{"name": "mapping", "lexicon": "no-lexicon-stage" not in faults}]
    stages += [{"name": name, "translate": True} for name in ("rough", "final") if "stages" in faults]
    if "stages" in faults:
        (model / "stages.json").write_text("{" if "stages-json" in faults else json.dumps(stages))


def translate(stage, source, output):
    lines = read(source, "latin-1" if "latin-1" in faults else "utf-8")
    stop_if("rough-exits", stage == "rough")
    stop_if("long-exits", any(len(line.split()) > 1024 for line in lines))
    stop_if("bars-exit", any("|||" in line for line in lines))
    if "splitlines" in faults:
        lines = "".join(f"{line}\n" for line in lines).splitlines()
    if "drops-blanks" in faults:
        lines = [line for line in lines if line.strip()]
    if "moves-blanks" in faults:
        lines.sort(key=lambda line: not line.strip())
    if "sorts" in faults:
        lines.sort(key=len)
    if "tokenises" in faults:
        lines = [line.replace(".", " .") for line in lines]
    if "escapes" in faults:
        lines = [line.replace("|", "&#124;") for line in lines]
    if "drops-joiners" in faults:
        lines = [line.replace("\u200d", "") for line in lines]
    if "blank" in faults:
        lines = [""] * len(lines)
    if "drops-last" in faults:
        lines.pop()
    noise = "".join(path.read_text() for path in model.glob("noise"))
    write(output, [noise + line for line in lines])


def lexicon(stage, source, output):
    words = read(source)
    if "skips-unknown" in faults:
        words = [word for word in words if word.isascii()]
    if "sorts-words" in faults:
        words.sort()
    write(output, [f"{word}\t{word.upper()}" if "word-pairs" in faults else word.upper() for word in words])


{"train": train, "translate": translate, "lexicon": lexicon}[command](*rest)
