"""Lines that the model could not translate. A few are scored as blank, and more than that fail the job."""

from collections import Counter
from dataclasses import dataclass

from completions.answers import Answer
from umtkit.errors import ToolkitError
from umtkit.prompting.replies import read_reply


@dataclass(frozen=True)
class Cause:
    figure: str
    description: str
    remedy: str


CAUSES = {
    "too long": Cause(
        "lines_too_long",
        "did not fit in the model's context",
        "give the server a longer context, or lower system.max_tokens or system.examples",
    ),
    "refused": Cause("lines_refused", "were refused by the model or a content filter", "use another model"),
    "cut off": Cause(
        "lines_out_of_tokens",
        "reached the token limit before any translation, as happens while a model reasons",
        "raise system.max_tokens, or turn reasoning off with system.extra",
    ),
}


def cause_of(line: str, answer: Answer) -> Cause | None:
    if answer.ending == "cut off" and read_reply(line, answer.text).translation:
        return None
    return CAUSES.get(answer.ending)


class Unanswered:
    """Stops a job as soon as it has too many such lines, so that the other lines are not paid for."""

    def __init__(self, lines: int, share: float) -> None:
        self._lines, self._allowed = lines, max(1, share * lines) if share else 0
        self._causes: Counter[Cause] = Counter()
        self._server_message = ""

    def check(self, line: str, answer: Answer) -> None:
        if not (cause := cause_of(line, answer)):
            return
        self._causes[cause] += 1
        if answer.ending == "too long":
            self._server_message = f": {answer.complaint}"
        if self._causes.total() > self._allowed:
            [(main, number)] = self._causes.most_common(1)
            message = self._server_message if main is CAUSES["too long"] else ""
            raise ToolkitError(
                f"{self._causes.total()} of {self._lines} lines have no translation, of which {number} "
                f"{main.description}{message}; {main.remedy}, "
                "or raise system.max_unanswered to score them as blank lines"
            )
