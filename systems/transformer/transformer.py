"""A supervised Transformer, trained as in section 3 of Marchisio et al. (2020)."""

from umtkit.contract.job import run
from umtkit.contract.recipe import TrainingJob, recipe
from umtkit.stages.subwords import joint_bpe, preprocess
from umtkit.stages.transformer import train_transformer


@recipe
def train(job: TrainingJob) -> None:
    bitext, dev = preprocess(job)
    corpus = joint_bpe(bitext, dev)
    best, ensemble = train_transformer(corpus)
    job.stage("best", best)
    job.stage("ensemble", ensemble)


if __name__ == "__main__":
    run(train=train)
