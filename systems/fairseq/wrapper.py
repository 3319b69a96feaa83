"""fairseq under the system contract. It gets the same subwords as `transformer`, written as their numbers."""

import json
import os
import re
import shutil
import subprocess
import sys
from collections.abc import Iterator, Mapping
from functools import partial
from pathlib import Path

from umtkit import files, stats
from umtkit.cards.builds import Build, in_image
from umtkit.cards.diagnosis import require_cards
from umtkit.contract.job import JobArguments, run
from umtkit.contract.model import NeuralModel, StoredModel
from umtkit.contract.recipe import TrainingJob, recipe
from umtkit.errors import ToolkitError
from umtkit.neural.settings import StopSettings, SupervisedSettings, best_epoch
from umtkit.preflight import cards_to_try, require
from umtkit.ragged import Ragged

_LANGUAGES = {"source-lang": "src", "target-lang": "trg"}
_SEARCH_TOKENS = 3200  # of the source in a batch, as for a small `transformer` with a beam of 5
_RECORD = "epochs.json"

Epochs = dict[str, dict[str, str]]
"""The figures that fairseq printed for each epoch, by the epoch's number."""


def preflight(job: JobArguments) -> None:
    if not (program := shutil.which("fairseq-train")):
        raise ToolkitError(
            "fairseq-train is not on PATH; use runtime=docker, or add DIR/bin to the end of PATH after "
            "`micromamba create -p DIR -c conda-forge fairseq=0.12.3 'pytorch=*=cpu*'`"
        )
    require("fairseq's wrapper", "sentencepiece")
    settings = _settings(job.params)
    if job.gpus:
        _batches_per_gpu(settings, job.gpus)
        require_cards(cards_to_try(job.device, job.gpus), _python_of(Path(program)), _install_cuda_build)


def _python_of(script: Path) -> list[str]:
    """The command that a script's first line names. If its path is long, that line starts a shell instead."""
    with script.open(errors="replace") as lines:
        first = lines.readline()
    if first.startswith("#!") and "python" in first:
        return first.removeprefix("#!").split()
    return [str(script.resolve().with_name("python"))]


def _install_cuda_build(_: Build) -> str:
    """conda-forge's builds for CUDA 12 run on old cards too, so the advice is the same for every card."""
    if in_image():
        return "build the image with gpus=1 build.FAIRSEQ_TORCH='*=cuda12*'"
    return (
        "put DIR/bin on PATH in place of this fairseq after `CONDA_OVERRIDE_CUDA=12.9 "
        "micromamba create -p DIR -c conda-forge fairseq=0.12.3 'pytorch=*=cuda12*'`"
    )


def _batches_per_gpu(settings: SupervisedSettings, gpus: int) -> int:
    batches = settings.update.batches
    if batches % gpus:
        raise ToolkitError(f"update_batches={batches} must be a multiple of the job's {gpus} GPUs")
    return batches // gpus


def _settings(params: Mapping[str, object]) -> SupervisedSettings:
    return SupervisedSettings.from_sections({**params, "update_precision": "float32"})


@recipe
def train(job: TrainingJob) -> None:
    # These import SentencePiece, so they must come after `preflight` has checked for it.
    from umtkit.neural.subwords import END
    from umtkit.stages.subwords import joint_bpe, preprocess

    settings, scratch, work = _settings(job.params), job.scratch, job.model.checkpoints / "fairseq"
    if scratch is None:
        raise ToolkitError("this command needs --scratch")
    corpus = joint_bpe(*preprocess(job))
    files.write_lines(
        job.model.folder / "dict.txt", (f"{number} 1" for number in range(END + 1, len(corpus.subwords)))
    )
    for name, bitext in (("train", corpus.train), ("valid", corpus.dev)):
        _write(scratch / f"{name}.src", bitext.source)
        _write(scratch / f"{name}.trg", bitext.target)
    texts = {"trainpref": scratch / "train", "validpref": scratch / "valid", "destdir": scratch / "data"}
    joined = {"srcdict": job.model.folder / "dict.txt", "joined-dictionary": True}
    list(_fairseq("preprocess", _LANGUAGES | texts | joined))

    options = _training_options(job, settings) | {"save-dir": work}
    epochs = _earlier_epochs(work)
    if epochs:
        # fairseq resets its patience when it resumes, so it is given the epoch at which to stop.
        while (limit := _last_epoch(epochs, settings.stop)) > len(epochs):
            resumed = {"restore-file": work / f"checkpoint{len(epochs)}.pt", "max-epoch": limit}
            if not _train_epochs(options | resumed, scratch / "data", work, epochs):
                raise ToolkitError(f"fairseq did not resume from epoch {len(epochs)}")
    else:
        files.remove(work)
        _train_epochs(options, scratch / "data", work, epochs)

    # An epoch that the limit on updates cuts short has no file of its own.
    last = work / f"checkpoint{len(epochs)}.pt"
    if not last.exists():
        files.link(work / "checkpoint_last.pt", last)
    best = _best(epochs)
    checkpoints = [work / f"checkpoint{epoch}.pt" for epoch in settings.stop.ensemble(best)]
    job.stage("best", NeuralModel(checkpoints[-1:], settings.network.model_dump(), corpus.subwords))
    job.stage("ensemble", NeuralModel(checkpoints, settings.network.model_dump(), corpus.subwords))

    updates_so_far = 0
    for epoch in epochs.values():
        if "train_wpb" not in epoch:
            continue
        updates = int(epoch["train_num_updates"]) - updates_so_far
        updates_so_far += updates
        stats.count("updates", updates)
        stats.count("update_tokens", round(updates * float(epoch["train_wpb"])))
        stats.count("update_seconds", float(epoch["train_train_wall"]))
    stats.count("epochs", len(epochs))
    stats.count("best_epoch", best)


def _train_epochs(options: Mapping[str, object], data: Path, work: Path, epochs: Epochs) -> int:
    """Train, add each epoch to `epochs` and save that for a later attempt. Return how many are new."""
    before = len(epochs)
    for line in _fairseq("train", options, data):
        if match := re.search(r"(?:\| (?:train|valid) \| |\[(?:train|valid)\]\[INFO\] - )(\{.*\})$", line):
            figures = json.loads(match[1])
            epochs.setdefault(str(figures["epoch"]), {}).update(figures)
            files.write_json(work / _RECORD, epochs)
    return len(epochs) - before


def _earlier_epochs(work: Path) -> Epochs:
    """The epochs up to the last one that has its figures and its own file.

    `checkpoint_last.pt` is not used, because a kill can leave it incomplete.
    """
    epochs: Epochs = files.read_json(work / _RECORD) if (work / _RECORD).exists() else {}
    for number, figures in reversed(list(epochs.items())):
        if "train_num_updates" in figures and (work / f"checkpoint{number}.pt").exists():
            break
        del epochs[number]
    return epochs


def _last_epoch(epochs: Epochs, stop: StopSettings) -> int:
    """The epoch with which training ends, unless the dev loss improves before then."""
    if 0 < stop.updates <= int(epochs[str(len(epochs))]["train_num_updates"]):
        return len(epochs)
    return _best(epochs) + stop.patience


def _best(epochs: Epochs) -> int:
    return best_epoch([float(epoch["valid_nll_loss"]) for epoch in epochs.values()])


def _training_options(job: TrainingJob, settings: SupervisedSettings) -> dict[str, object]:
    network, update, stop = settings.network, settings.update, settings.stop
    sizes = {
        "layers": network.layers,
        "embed-dim": network.width,
        "ffn-embed-dim": network.hidden,
        "attention-heads": network.heads,
        "normalize-before": network.pre_norm,
    }
    gpus = 1 if job.device == "cpu" else len(os.environ["CUDA_VISIBLE_DEVICES"].split(","))
    return {
        "arch": "transformer",
        **{f"{half}-{name}": size for half in ("encoder", "decoder") for name, size in sizes.items()},
        "share-all-embeddings": True,
        "dropout": network.dropout,
        "criterion": "label_smoothed_cross_entropy",
        "label-smoothing": update.smoothing,
        "optimizer": "adam",
        "adam-betas": "(0.9, 0.98)",
        "lr-scheduler": "inverse_sqrt",
        "lr": update.rate,
        "warmup-init-lr": 1e-7,
        "warmup-updates": update.warmup,
        "max-tokens": max(update.batch_tokens, 256),  # Any sentence must fit.
        "required-batch-size-multiple": 1,
        "update-freq": _batches_per_gpu(settings, gpus),
        "max-update": stop.updates,
        "patience": stop.patience,
        "best-checkpoint-metric": "nll_loss",
        "keep-last-epochs": 2 * stop.patience + stop.checkpoints,  # A resumed run may go back a little.
        "seed": job.seed,
        "num-workers": 0,
        "log-format": "json",
        "cpu": job.device == "cpu",
    }


def translate(job: JobArguments) -> None:
    from umtkit.neural.subwords import Subwords

    model, lines = StoredModel(job.model), list(job.lines("input"))
    subwords = files.read_arrays(job.model / "subwords", Subwords)
    # Lines are cut into pieces, because fairseq drops a long line and invents text for a blank one.
    search = partial(_generate, job, model.ensemble(job.stage)[0])
    translations = subwords.translate(model.pipeline.encode(lines), model.pipeline.vocabulary, search)
    files.write_lines(job.paths["output"], model.pipeline.restore(translations, lines))


def _generate(job: JobArguments, checkpoints: list[Path], sentences: Ragged) -> Ragged:
    if not len(sentences):
        return sentences
    scratch = job.paths["scratch"]
    _write(scratch / "test.src-trg.src", sentences)
    for language in _LANGUAGES.values():
        shutil.copyfile(job.model / "dict.txt", scratch / f"dict.{language}.txt")
    # fairseq splits its list of checkpoints at colons, which a results folder's path may hold.
    for path in checkpoints:
        (scratch / path.name).symlink_to(path.resolve())
    options = {
        "path": ":".join(path.name for path in checkpoints),
        "dataset-impl": "raw",
        "beam": job.params["beam_size"],
        "max-len-a": 2,
        "max-len-b": 5,
        "max-tokens": _SEARCH_TOKENS,
        "num-workers": 0,
        "cpu": job.device == "cpu",
    }
    translations = {}
    for line in _fairseq("generate", _LANGUAGES | options, Path(), folder=scratch):
        if best := re.match(r"H-(\d+)\t\S+\t(.*)", line):  # fairseq sorts the sentences by length.
            translations[int(best[1])] = [int(word) for word in best[2].split() if word.isdigit()]
        elif timed := re.search(r"Translated .* in ([\d.]+)s", line):
            stats.count("search_seconds", float(timed[1]))
    if len(translations) != len(sentences):
        raise ToolkitError(f"fairseq translated {len(translations)} of {len(sentences)} sentences")
    return Ragged.from_rows(translations[row] for row in range(len(sentences)))


def _write(path: Path, sentences: Ragged) -> None:
    files.write_lines(path, (" ".join(map(str, sentence)) for sentence in sentences))


def _fairseq(
    command: str, options: Mapping[str, object], *data: Path, folder: Path | None = None
) -> Iterator[str]:
    """Run a fairseq command, and yield its output. Lines not about one sentence are also logged."""
    words = [f"fairseq-{command}", *map(str, data)]
    for name, value in options.items():
        if value is True:
            words.append(f"--{name}")
        elif value is not False:
            words.append(f"--{name}={value}")
    with subprocess.Popen(
        words, cwd=folder, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True
    ) as process:
        for line in process.stdout or ():
            if not re.match(r"[A-Z]-\d+\t", line):
                sys.stderr.write(line)
            yield line.rstrip("\n")
    if process.returncode:
        raise ToolkitError(f"{words[0]} exited with status {process.returncode}")


if __name__ == "__main__":
    run(preflight=preflight, train=train, translate=translate)
