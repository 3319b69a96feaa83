"""What a job reports about its answers: requests, tokens, the server's model, and lines with no answer."""

from collections import Counter
from collections.abc import Mapping

from completions.answers import Answer
from completions.unanswered import CAUSES, cause_of
from umtkit.stats import JobStats


def figures_of(answers: Mapping[str, Answer], model: str) -> JobStats:
    """These cover all the answers that the output uses, whichever attempt asked for them."""
    stats = JobStats(figures={"requests": len(answers)})

    causes = Counter(cause_of(line, answer) for line, answer in answers.items())
    for cause in CAUSES.values():
        stats.figures[cause.figure] = causes[cause]
        if causes[cause]:
            stats.notes.append(f"{causes[cause]} of {len(answers)} lines {cause.description}.")

    replies = [answer for answer in answers.values() if answer.ending != "too long"]
    counted = [reply for reply in replies if None not in (reply.input_tokens, reply.output_tokens)]
    if counted or not replies:
        stats.figures["input_tokens"] = sum(reply.input_tokens or 0 for reply in counted)
        stats.figures["output_tokens"] = sum(reply.output_tokens or 0 for reply in counted)
    if len(counted) < len(replies):
        stats.notes.append(f"The server counted the tokens of only {len(counted)} of {len(replies)} replies.")

    if served := sorted({reply.model for reply in replies} - {""}):
        stats.choices["served_model"] = ", ".join(served)
        # Servers add a date, a revision or a tag to the name.
        if len(served) > 1 or not served[0].startswith(model):
            stats.notes.append(f"The server was asked for {model}, and answered as {' and '.join(served)}.")
    return stats
