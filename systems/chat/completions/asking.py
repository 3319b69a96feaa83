"""Getting an answer to every request: from the cache, or from the server with several workers."""

import asyncio
import logging
import time
from collections.abc import Iterator, Mapping
from contextlib import aclosing

from completions.answers import Answer, AnswerCache
from completions.failures import Busy, TemporaryFailure
from completions.pacing import Pacer, backoff
from completions.server import Server
from completions.settings import Body, ChatSettings
from completions.unanswered import Unanswered
from umtkit.errors import ToolkitError
from umtkit.stats import count

log = logging.getLogger(__name__)

_LONGEST_PAUSE = 900
_PROGRESS_SECONDS = 30


def answer_all(bodies: Mapping[str, Body], cache: AnswerCache, settings: ChatSettings) -> dict[str, Answer]:
    """`bodies` has the request for each source line. After a failure, every answer so far is in the cache."""
    asking = _Asking(bodies, cache, settings)
    try:
        asyncio.run(asking.run())
    except ToolkitError as error:
        saved = sum(answer.ending != "too long" for answer in asking.answers.values())
        raise ToolkitError(
            f"{error}. {saved} of {len(bodies)} answers are saved; "
            "with the same prompts and model, the next run asks only for the others"
        ) from None
    return asking.answers


class _Asking:
    def __init__(self, bodies: Mapping[str, Body], cache: AnswerCache, settings: ChatSettings) -> None:
        self._bodies, self._cache, self._settings = bodies, cache, settings
        self._pacer, self._unanswered = Pacer(), Unanswered(len(bodies), settings.max_unanswered)
        self._failure: ToolkitError | None = None
        self._next_progress = time.monotonic() + _PROGRESS_SECONDS
        self.answers = {line: answer for line, body in bodies.items() if (answer := cache.find(body))}

    async def run(self) -> None:
        log.info("%d of %d answers are in the cache", len(self.answers), len(self._bodies))
        count("answers_from_cache", len(self.answers))
        count("failed_requests", 0)
        for line, answer in self.answers.items():
            self._unanswered.check(line, answer)
        missing = iter([line for line in self._bodies if line not in self.answers])
        async with aclosing(Server(self._settings)) as server:
            await asyncio.gather(*(self._work(server, missing) for _ in range(self._settings.concurrency)))
        if self._failure:
            raise self._failure

    async def _work(self, server: Server, lines: Iterator[str]) -> None:
        """A failure stops new requests, but lets the other workers save the answers that they wait for."""
        try:
            for line in lines:
                if not (answer := await self._ask(server, self._bodies[line])):
                    return
                # A server that is started again with a longer context can answer such a line.
                if answer.ending != "too long":
                    self._cache.save(self._bodies[line], answer)
                self.answers[line] = answer
                self._unanswered.check(line, answer)
                self._log_progress()
        except ToolkitError as failure:
            self._failure = self._failure or failure
            self._pacer.stop()

    async def _ask(self, server: Server, body: Body) -> Answer | None:
        """Returns None if another worker has stopped the job."""
        failures, wait, answered = 0, 0.0, len(self.answers)
        while await self._pacer.may_send(wait):
            try:
                return await server.ask(body)
            except TemporaryFailure as failure:
                count("failed_requests")
                # A server that limits the rate and answers the other workers is not failing.
                if isinstance(failure, Busy) and len(self.answers) > answered and failures:
                    failures -= 1
                failures, answered = failures + 1, len(self.answers)
                wait = self._wait_after(failure, failures)
        return None

    def _wait_after(self, failure: TemporaryFailure, failures: int) -> float:
        if failures > self._settings.retries:
            remedy = "pass a lower system.concurrency" if isinstance(failure, Busy) else "check the server"
            raise ToolkitError(f"{failure}, at attempt {failures}; {remedy}, or raise system.retries")
        wait = backoff(failures)
        if isinstance(failure, Busy):
            if failure.seconds > _LONGEST_PAUSE:
                minutes = failure.seconds / 60
                raise ToolkitError(f"{failure}, and asks for a wait of {minutes:.0f} minutes; run again then")
            wait = max(wait, failure.seconds)
            self._pacer.pause_all(wait)
        log.info("%s; trying again in %.0f s", failure, wait)
        return wait

    def _log_progress(self) -> None:
        if time.monotonic() > self._next_progress:
            log.info("%d of %d answers", len(self.answers), len(self._bodies))
            self._next_progress = time.monotonic() + _PROGRESS_SECONDS
