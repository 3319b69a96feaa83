"""A system that improves with more text: it translates the words that it has seen, and copies the others."""

import json
import sys
from pathlib import Path

command, params, model, *files = sys.argv[1:]
params, known = json.loads(Path(params).read_text()), Path(model, "known")
if command == "train":
    known.write_text(Path(files[0]).read_text())
else:
    source, output, stats = map(Path, files)
    words = set(known.read_text().split())
    lines = [
        [f"en{w[2:]}" if w in words else w for w in line.split()] for line in source.read_text().splitlines()
    ]
    output.write_text("".join(" ".join(line[: params["phrase_max_length"] + 4]) + "\n" for line in lines))
    phrase_counts = {
        "used_phrases_1": 90,
        "used_phrases_5": 8,
        "used_phrases_6": 2,
        "table_phrases_1": 1,
        "table_phrases_4": 3,
    }
    stats.write_text(json.dumps(phrase_counts))
