"""Write the cosine of the sentence embeddings of each line of output and its reference.

The large libraries are imported after the model is found, so that a wrong name fails at once.
"""

import argparse
import hashlib
import os
import sys
from importlib.metadata import version
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

DEFAULT_MODEL = "sentence-transformers/LaBSE"
BATCH_SIZE = 32
ADVICE = (
    "Set LABSE_MODEL to a sentence-transformers model that you can download, "
    "or to the absolute path of its folder."
)


def read_lines(path: Path) -> list[str]:
    """Only \\n ends a line."""
    return [line.strip() for line in path.read_bytes().decode().removesuffix("\n").split("\n")]


def hash_folder(folder: Path) -> str:
    digest = hashlib.sha256()
    for path in sorted(folder.rglob("*")):
        if path.is_file() and not any(part.startswith(".") for part in path.relative_to(folder).parts):
            with path.open("rb") as stream:
                digest.update(hashlib.file_digest(stream, "sha256").digest())
    return digest.hexdigest()


def load_model(name: str, threads: int, device: str) -> tuple[Any, str]:
    """Return the model, and its name for the signature."""
    # modules.json says how to pool the tokens. Without that file, the library would guess.
    if (folder := Path(name).expanduser()).is_absolute():
        (folder / "modules.json").stat()
        name, revision, label = str(folder), None, f"local@{hash_folder(folder)[:12]}"
    else:
        from huggingface_hub import hf_hub_download

        revision = Path(hf_hub_download(name, "modules.json")).parent.name
        label = f"{name}@{revision[:12]}"
    import torch
    from sentence_transformers import SentenceTransformer

    torch.set_num_threads(threads)
    return SentenceTransformer(name, revision=revision, device=device), label


def split_to_fit(model: Any, text: str) -> list[str]:
    """Halve a text, at a space if one is near the middle, until the model can read all of each piece."""
    if len(text) < 2 or len(model.tokenizer(text, verbose=False).input_ids) <= model.max_seq_length:
        return [text]
    middle = len(text) // 2
    space = text.rfind(" ", middle // 2 + 1, middle + 1)
    cut = space if space > 0 else middle
    return split_to_fit(model, text[:cut]) + split_to_fit(model, text[cut:])


def embed(model: Any, lines: list[str]) -> NDArray[np.float64]:
    """Return a unit vector for each line: the mean of the vectors of its pieces, weighted by their lengths.

    A line without tokens gets the zero vector, so it scores 0. The model's own vector for such a line is
    similar to that of any short sentence.
    """
    pieces = [split_to_fit(model, line) for line in lines]
    lengths = {piece: len(model.tokenizer.tokenize(piece)) for line in pieces for piece in line}
    # The library would sort by characters. Sorting by tokens leaves less padding.
    ordered = sorted(lengths, key=lengths.__getitem__)
    vectors: dict[str, NDArray[np.float32]] = {}
    for start in range(0, len(ordered), BATCH_SIZE):
        batch = ordered[start : start + BATCH_SIZE]
        vectors.update(zip(batch, model.encode(batch, normalize_embeddings=True), strict=True))
    sums = np.array([sum(lengths[p] * vectors[p] for p in line) for line in pieces], dtype=np.float64)
    sums /= np.linalg.norm(sums, axis=1, keepdims=True).clip(min=1e-12)
    return sums


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    for file in ("hyp", "ref", "output", "signature"):
        parser.add_argument(f"--{file}", type=Path, required=True)
    parser.add_argument("--threads", type=int, default=1)
    parser.add_argument("--device", choices=["cpu", "cuda"], default="cpu")
    args = parser.parse_args()

    name = os.environ.get("LABSE_MODEL") or DEFAULT_MODEL
    try:
        model, label = load_model(name, args.threads, args.device)
    except Exception as error:  # The libraries raise many types.
        cause = error.__cause__ or error  # The hub's client reports a refusal as a failed connection.
        detail = " ".join(str(cause).split())[:300].rstrip(".")
        sys.exit(f"Cannot load the embedding model {name} ({type(cause).__name__}: {detail}). {ADVICE}")

    outputs, references = np.split(embed(model, read_lines(args.hyp) + read_lines(args.ref)), 2)
    cosines = (outputs * references).sum(axis=1)
    args.output.write_text("".join(f"{cosine}\n" for cosine in cosines))
    args.signature.write_text(f"sentence-transformers:{version('sentence-transformers')}|model:{label}\n")


if __name__ == "__main__":
    main()
