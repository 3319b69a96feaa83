"""Unsupervised MT (Artetxe et al. 2018, 2019), stage by stage as in Figure 1 of Marchisio et al. (2020).

`job.stage` saves a result for the harness to score. To try another method for a stage, copy this folder and
call your own function in its place. docs/swap-a-stage.md shows how.
"""

from umtkit.contract.job import run
from umtkit.contract.recipe import TrainingJob, recipe
from umtkit.stages.artetxe import (
    induce_phrase_tables,
    iterative_back_translation,
    nmt_hybridisation,
    phrase2vec,
    preprocess,
    unsupervised_tuning,
    vecmap,
)
from umtkit.stages.language_models import language_models


@recipe
def train(job: TrainingJob) -> None:
    source, target = preprocess(job)
    x, z = phrase2vec(source), phrase2vec(target)
    space = job.stage("mapping", vecmap(x, z))
    models = job.stage("induced", induce_phrase_tables(space, language_models(source, target)))
    models = job.stage("tuned", unsupervised_tuning(models, source, target))
    models = job.stage("back-translation", iterative_back_translation(models, source, target))
    job.stage("neural", nmt_hybridisation(models, source, target))


if __name__ == "__main__":
    run(train=train)
