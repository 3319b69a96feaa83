"""Write the COMET score of each line, as the library unbabel-comet computes it.

The large libraries are imported after the model is found, so that a wrong name fails at once.
"""

import argparse
import hashlib
import os
import sys
import warnings
from importlib.metadata import version
from importlib.util import find_spec
from pathlib import Path
from typing import Any

DEFAULT_MODEL = "Unbabel/wmt22-comet-da"
ADVICE = "Set COMET_MODEL to a model that you can download, or to the absolute path of a checkpoint."


def read_lines(path: Path) -> list[str]:
    """Only \\n ends a line. The command comet-score strips each line too."""
    return [line.strip() for line in path.read_bytes().decode().removesuffix("\n").split("\n")]


def find_checkpoint(name: str) -> tuple[Path, str]:
    """Return the file of weights, and its name for the signature."""
    if (path := Path(name).expanduser()).is_absolute():
        checkpoint = path / "checkpoints/model.ckpt" if path.is_dir() else path
        with checkpoint.open("rb") as stream:
            return checkpoint, f"local@{hashlib.file_digest(stream, 'sha256').hexdigest()[:12]}"
    from huggingface_hub import snapshot_download

    # comet.download_model makes the same call, but reports every failure as "not supported".
    snapshot = Path(snapshot_download(name))
    return snapshot / "checkpoints/model.ckpt", f"{name}@{snapshot.name[:12]}"


def load_model(checkpoint: Path) -> Any:
    from comet import load_from_checkpoint

    with warnings.catch_warnings():
        # The library would keep random values for the weights that a checkpoint lacks.
        warnings.filterwarnings("error", "Found keys that are in the model state dict but not in the check")
        return load_from_checkpoint(str(checkpoint))


def predict(model: Any, samples: list[dict[str, str]], threads: int, device: str) -> list[float]:
    import torch

    torch.set_num_threads(threads)
    # On Apple's processors the library asks for forked workers, and torch then refuses zero workers.
    workers = int(torch.backends.mps.is_available())
    gpus = int(device == "cuda")
    found = model.predict(samples, gpus=gpus, accelerator=device, num_workers=workers, progress_bar=False)
    return list(found.scores)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    for file in ("src", "hyp", "ref", "output", "signature"):
        parser.add_argument(f"--{file}", type=Path, required=True)
    parser.add_argument("--threads", type=int, default=1)
    parser.add_argument("--device", choices=["cpu", "cuda"], default="cpu")
    args = parser.parse_args()

    if find_spec("comet") is None:
        sys.exit("The library unbabel-comet is missing. It needs Python 3.11 or 3.12: run bench with one.")
    name = os.environ.get("COMET_MODEL") or DEFAULT_MODEL
    try:
        checkpoint, label = find_checkpoint(name)
        model = load_model(checkpoint)
    except Exception as error:  # The libraries raise many types, and plain Exception is one of them.
        cause = error.__cause__ or error  # The hub's client reports a refusal as a failed connection.
        detail = " ".join(str(cause).split())[:300].rstrip(".")
        sys.exit(f"Cannot load the COMET model {name} ({type(cause).__name__}: {detail}). {ADVICE}")

    lines = zip(read_lines(args.src), read_lines(args.hyp), read_lines(args.ref), strict=True)
    samples = [{"src": src, "mt": hyp, "ref": ref} for src, hyp, ref in lines]
    scores = predict(model, samples, args.threads, args.device)
    args.output.write_text("".join(f"{score}\n" for score in scores))
    args.signature.write_text(f"unbabel-comet:{version('unbabel-comet')}|model:{label}\n")


if __name__ == "__main__":
    main()
