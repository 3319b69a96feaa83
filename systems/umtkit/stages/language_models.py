"""The language-model stage of the phrase-based systems."""

from dataclasses import dataclass
from functools import lru_cache

from umtkit.contract.checkpoints import cached
from umtkit.contract.recipe import TrainingJob, current_job
from umtkit.ragged import Ragged
from umtkit.smt.estimator import Estimator, EstimatorSettings
from umtkit.smt.language_model import LanguageModel
from umtkit.stats import timed
from umtkit.text.preprocess import Monolingual


@dataclass(frozen=True)
class LanguageModels:
    source: LanguageModel
    target: LanguageModel


def language_models(source: Monolingual, target: Monolingual) -> LanguageModels:
    """Estimate an interpolated modified Kneser-Ney model for each language."""
    return LanguageModels(language_model(source.train, "source"), language_model(target.train, "target"))


def language_model(text: Ragged, side: str = "target") -> LanguageModel:
    return _estimate(text, side, choose_estimator(current_job()).name)


@cached
def _estimate(text: Ragged, side: str, estimator_name: str) -> LanguageModel:
    """The estimator can depend on the machine. As an argument, its name is part of the cache's key."""
    with timed(f"{side}_lm"):
        return choose_estimator(current_job()).kneser_ney(text)


@lru_cache(maxsize=1)
def choose_estimator(job: TrainingJob) -> Estimator:
    """Choose between our estimator and lmplz, by the size of the job's language-model text."""
    names = ["mono_trg"] if job.has_text("mono_trg") else ["src", "trg"]
    settings = EstimatorSettings.from_params(job.params, "lm")
    return Estimator.for_texts(map(job.lines, names), settings, job.scratch)
