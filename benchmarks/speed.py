"""Each stage beside the tool that it replaces, on the same input and settings, in turn, on one thread.

    python benchmarks/speed.py DATA [--moses DIR] [--fast-align DIR] [--phrase2vec PROGRAM] [--vecmap DIR]
                                    [--monoses DIR] [--only STAGE ...] [--runs 3] [--out DIR]

A stage is left out unless its peers are named. `threads` needs none: it is two threads against one.
"""

import os

# Before NumPy is loaded, and for every peer.
os.environ |= dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"), "1")

import argparse
from pathlib import Path

import speed_harness
import speed_supervised
import speed_unsupervised
from speed_race import Bench

STAGES = {
    "alignment": (speed_supervised.alignment, ["fast_align"]),
    "training": (speed_supervised.training, ["moses", "fast_align"]),
    "decoding": (speed_supervised.decoding, ["moses", "fast_align"]),
    "language-model": (speed_supervised.language_model, ["moses"]),
    "embeddings": (speed_unsupervised.embeddings, ["phrase2vec"]),
    "mapping": (speed_unsupervised.mapping, ["vecmap"]),
    "pipeline": (speed_unsupervised.pipeline, ["monoses"]),
    "bootstrap": (speed_harness.bootstrap, []),
    "threads": (speed_harness.threads, []),
}


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("data", type=Path)
    parser.add_argument("--moses", type=Path, help="holds bin/ and scripts/")
    parser.add_argument("--fast-align", type=Path, help="holds the programs fast_align and atools")
    parser.add_argument("--phrase2vec", type=Path, help="its program word2vec")
    parser.add_argument("--vecmap", type=Path, help="holds map_embeddings.py")
    parser.add_argument("--monoses", type=Path, help="holds train.py, and its third-party/")
    parser.add_argument("--only", nargs="+", choices=STAGES, default=list(STAGES))
    parser.add_argument("--runs", type=int, default=3)
    parser.add_argument("--out", type=Path, default=Path("runs/speed"))
    arguments = vars(parser.parse_args())
    stages, runs = arguments.pop("only"), arguments.pop("runs")
    paths = {name: path.resolve() for name, path in arguments.items() if path}
    paths["out"].mkdir(parents=True, exist_ok=True)
    bench = Bench(paths.pop("data"), paths.pop("out"), paths, runs)
    print("| Stage | Peer | Its seconds | Ours | Ratio | Quality |\n|---|---|--:|--:|--:|---|")
    for stage, peers in map(STAGES.__getitem__, stages):
        if paths.keys() >= set(peers):
            for row in stage(bench):
                print(row, flush=True)


if __name__ == "__main__":
    main()
