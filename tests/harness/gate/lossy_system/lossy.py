import json
import random
import sys
from pathlib import Path

params, model, *rest = map(Path, sys.argv[1:])
params = json.loads(params.read_text())

if len(rest) == 1:
    (model / "seed").write_text(rest[0].name)
    sys.exit(3 * (int(rest[0].name) in params["crash_seeds"]))

seed, text = int((model / "seed").read_text()), rest[0].read_text()
if seed not in params["copy_seeds"]:
    draw = random.Random(f"{seed} {params['errors']}")
    lines = [line.replace("fr", "en").split() for line in text.splitlines()]
    lines = [["oops" if draw.random() < params["errors"] else word for word in line] for line in lines]
    text = "".join(" ".join(line) + "\n" for line in lines)
rest[1].write_text(text)
