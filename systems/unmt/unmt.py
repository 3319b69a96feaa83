"""Neural unsupervised MT, after Lample et al. (2018) and XLM (Lample and Conneau 2019)."""

from umtkit.contract.job import run
from umtkit.contract.recipe import TrainingJob, recipe
from umtkit.stages.unmt import (
    choose_by_round_trip,
    denoising_and_back_translation,
    joint_bpe,
    lexicon_start,
    masked_start,
    preprocess,
)


@recipe
def train(job: TrainingJob) -> None:
    source, target = preprocess(job)
    corpus = joint_bpe(source, target)
    start = masked_start(corpus) if job.params["start"] == "masked" else lexicon_start(source, target, corpus)
    checkpoints = denoising_and_back_translation(corpus, start)
    job.stage("chosen", choose_by_round_trip(checkpoints))


if __name__ == "__main__":
    run(train=train)
