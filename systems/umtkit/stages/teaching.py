"""`python -m umtkit.stages.teaching train`: the training of the systems that prompt a pretrained model.

The model folder depends on the seed only if the system samples, and on the text only if it is taught. So
the harness can translate once for all the jobs that have the same model.
"""

import fcntl
import logging

from umtkit import files
from umtkit.contract.job import JobArguments, run
from umtkit.errors import ToolkitError
from umtkit.prompting.material import MATERIAL_FILE, Material, save_seed
from umtkit.stats import count

log = logging.getLogger("umtkit.stages.teaching")  # As a command, this module is named __main__.

_LOW_SHARE = 0.2  # In texts with no parallel lines, the mining still pairs about a twentieth of the lines.
_UNTAUGHT = (
    "The prompts have no examples or word translations, so the training text does not affect the score."
)


def train(job: JobArguments) -> None:
    if job.params.get("temperature"):
        save_seed(job.model, job.seed)
    if not (job.params["examples"] or job.params["words"]):
        log.warning(_UNTAUGHT)
        Material().save(job.model)
        return
    material = _mined_once(job)
    material.save(job.model)
    count("example_pairs", len(material.pairs))
    count("word_translations", len(material.words))
    if job.params["examples"] and len(material.pairs) < _LOW_SHARE * material.searched:
        log.warning(
            "Only %d of %d lines were paired, so many examples may be similar lines and not translations.",
            len(material.pairs),
            material.searched,
        )
    if job.params["words"] and not material.words:
        log.warning("No word has a confident translation, so the prompts have none.")


def _mined_once(job: JobArguments) -> Material:
    """No parameter and no seed affects the mining, so all the jobs on one text share it."""
    if "cache" not in job.paths:
        raise ToolkitError("this command needs --cache {cache}")
    cache = job.paths["cache"]
    with (cache / "teaching.lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if (cache / MATERIAL_FILE).exists():
            log.warning("The text was mined earlier, so this job's time leaves that out.")
        else:
            from umtkit.stages.cooc_teaching import mine_material  # It is slow to import.

            mine_material(job, cache / "mining").save(cache)
            files.remove(cache / "mining")
    return Material.load(cache)


if __name__ == "__main__":
    run(train=train)
