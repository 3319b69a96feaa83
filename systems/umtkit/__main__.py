"""`python -m umtkit translate|lexicon`: the commands of a system that has both SMT and neural stages."""

from umtkit.commands import smt
from umtkit.contract.job import JobArguments, run
from umtkit.contract.model import StoredModel


def translate(job: JobArguments) -> None:
    model = StoredModel(job.model)
    if model.is_neural(job.stage):
        from umtkit.commands import nmt  # It imports torch, which the SMT stages do not need.

        nmt.translate_with(model, job)
    else:
        smt.translate_with(model, job)


if __name__ == "__main__":
    run(translate=translate, lexicon=smt.lexicon)
