import json
import os
import sys
from pathlib import Path

source, output, reference = (Path(name).read_bytes().decode().split("\n")[:-1] for name in sys.argv[1:4])
with Path(os.environ["TOY_CALLS"]).open("a") as calls:
    calls.write(json.dumps({"command": "score", "source": source, "output": output}) + "\n")
scores = [
    len(set(ours.split()) - set(theirs.split())) for ours, theirs in zip(output, reference, strict=True)
]
Path(sys.argv[4]).write_text("".join(f"{score}\n" for score in scores))
