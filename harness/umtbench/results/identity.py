"""Identities: the hash of everything that could change a step's output, and of nothing else."""

from dataclasses import dataclass

from pydantic import JsonValue

from umtbench.common import digest
from umtbench.common.store import Text
from umtbench.prepare.model import PreparedCell
from umtbench.results.model import Job
from umtbench.results.system_records import SystemSetting
from umtbench.system.command import placeholders
from umtbench.system.manifest import Manifest

_REVERSED = {"src": "trg", "trg": "src", "dev_src": "dev_trg", "dev_trg": "dev_src"}


@dataclass(frozen=True)
class TrainingInput:
    """Everything that `train` is given, except the seed and `until`."""

    languages: tuple[str, str]
    texts: dict[str, Text]
    params: dict[str, JsonValue]


def training_input(
    manifest: Manifest, system: SystemSetting, languages: tuple[str, str], data: PreparedCell
) -> TrainingInput:
    used = placeholders(manifest.train) | {"src", "trg"} if manifest.needs_text(system.params) else set()
    texts = data.training
    # Both directions train in one fixed order, so the model does not depend on which cell came first.
    # {mono_trg} has no counterpart in the source language, so training that reads it is not symmetric.
    if manifest.bidirectional and languages[0] > languages[1] and "mono_trg" not in used:
        languages = (languages[1], languages[0])
        texts = {_REVERSED.get(name, name): text for name, text in texts.items()}
    return TrainingInput(
        languages,
        {name: text for name, text in texts.items() if name in used},
        {name: value for name, value in system.given_params.items() if name not in manifest.translate_params},
    )


def of_manifest(manifest: Manifest) -> dict[str, str]:
    keys = {"train", "translate", "lexicon", "python", "env", "translate_params", "bidirectional"}
    return {key: digest.of_values(value) for key, value in manifest.model_dump(include=keys).items()}


def of_version(system: SystemSetting, runtime: str) -> str:
    """Hash what is known of a system before it runs, without its weights or the dependencies that it uses."""
    known = system.model_copy(update={"revision": "", "weights": None}).version
    return digest.of_values(system.name, known, runtime, *map(system.manifest.get, ("python", "env")))


def of_cache(manifest: Manifest, system: SystemSetting, runtime: str, inputs: TrainingInput) -> str:
    """Jobs share a cache if they train the same code and weights on the same text, whatever their seeds."""
    code = [of_version(system, runtime), system.revision, manifest.train]
    if system.weights and "weights" in placeholders(manifest.train):
        code.append(system.weights.hash)
    return digest.of_values(code, inputs.languages, inputs.texts)


def of_translate_cache(manifest: Manifest, system: SystemSetting, runtime: str, inputs: TrainingInput) -> str:
    """Jobs may share their translations if their trainings differ only in the text and the seed."""
    code = [of_version(system, runtime), system.revision, manifest.train]
    if system.weights:
        code.append(system.weights.hash)
    return digest.of_values("translate", code, inputs.languages, inputs.params)


def of_training(manifest: Manifest, cache: str, inputs: TrainingInput, seed: int, until: str) -> str:
    return digest.of_values(cache, inputs.params, _training_seed(manifest, seed), until)


def _training_seed(manifest: Manifest, seed: int) -> int:
    """If `train` is not given the seed, every seed uses the training of the first."""
    return seed if manifest.takes_seed("train") else 1


def of_job(setting: str, seed: int, until: str) -> str:
    return digest.of_values(setting, seed, until)


def of_translation(job: Job, manifest: Manifest, name: str, stage: str, source: Text) -> str:
    """Identify a call of `translate` or `lexicon` on the job's own training."""
    seed = job.given_seed
    has_own_seed = manifest.takes_seed(name) and seed != _training_seed(manifest, seed)
    return digest.of_values(job.training, *_given(job, manifest, name, stage, source), *[seed] * has_own_seed)


def of_call(job: Job, manifest: Manifest, name: str, stage: str, source: Text) -> str:
    """Identify that call among the calls of all the jobs that have the same model."""
    return digest.of_values(
        _given(job, manifest, name, stage, source), manifest.takes_seed(name) and job.given_seed
    )


def _given(job: Job, manifest: Manifest, name: str, stage: str, source: Text) -> list[object]:
    return [manifest.commands[name], job.system.given_params, job.cell.languages, stage, source.id]
