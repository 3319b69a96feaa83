"""Whether two cells' text lets their scores show the effect of the language, the corpus or scarcity."""

from umtbench.results.model import Job

SIZE_TOLERANCE = 0.05
# Different corpora never have the same size. With much less text, a lower score needs no other cause.
MUCH_LESS_TEXT = 0.75
# A tenth of the paper's 100 million. With far less text, pairs that are not low-resource fail too.
MIN_LOW_RESOURCE_TOKENS = 10_000_000


def text_differences(job: Job, control: Job) -> list[str]:
    """Compare two pairs by the language that they share. Return nothing if only the other differs."""
    shares_target = job.cell.languages[1] == control.cell.languages[1]
    sizes = [one.data.count_words("trg" if shares_target else "src") for one in (job, control)]
    tests = {one.tests[0].references if shares_target else one.tests[0].source for one in (job, control)}
    differs = {
        "training sizes": min(sizes) < (1 - SIZE_TOLERANCE) * max(sizes),
        "tests": len(tests) > 1,
        "BLEU signatures": job.floor.bleu_signature != control.floor.bleu_signature,
    }
    return [name for name, applies in differs.items() if applies]


def has_much_less_text(job: Job, other: Job) -> bool:
    ours, theirs = (min(one.data.count_words(side) for side in ("src", "trg")) for one in (job, other))
    return ours < MUCH_LESS_TEXT * theirs


def too_little_text(job: Job) -> str | None:
    """Describe a low-resource cell's size, if it is too small to compare with the paper's."""
    tokens = min(job.data.count_words(side) for side in ("src", "trg"))
    return f"{job.cell.pair} has only {tokens:,} tokens" if tokens < MIN_LOW_RESOURCE_TOKENS else None
