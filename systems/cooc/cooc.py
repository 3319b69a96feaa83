"""Unsupervised MT from co-occurrence counts (after Wang 2023), stage by stage. It uses no embeddings.

`job.stage` saves a result for the harness to score. To try another method for a stage, copy this folder and
call your own function in its place. docs/swap-a-stage.md shows how.
"""

from umtkit.contract.job import run
from umtkit.contract.recipe import TrainingJob, recipe
from umtkit.stages.cooc import (
    count_contexts,
    induce_lexicon,
    induce_phrase_tables,
    iterative_back_translation,
    match_stems,
    preprocess,
    word_translations,
)
from umtkit.stages.language_models import language_models


@recipe
def train(job: TrainingJob) -> None:
    source, target = preprocess(job)
    x, z = count_contexts(source), count_contexts(target)
    pairs = match_stems(x, z)
    lexicon = job.stage("matching", induce_lexicon(x, z, pairs))
    words = word_translations(lexicon, induce_lexicon(z, x, pairs.reversed()))
    models = job.stage("induced", induce_phrase_tables(words, language_models(source, target)))
    job.stage("back-translation", iterative_back_translation(models, words, source, target))


if __name__ == "__main__":
    run(train=train)
