"""`bench check`: tests whether a system follows the contract. It does not judge the translations."""

import logging
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path

from umtbench import prepare, runner
from umtbench.authoring.awkward_lines import awkward_lines, check_awkward_lines
from umtbench.authoring.check_results import CheckResult
from umtbench.authoring.check_run import CheckRun
from umtbench.authoring.made_up_corpus import made_up
from umtbench.authoring.order import OrderResult, judge_order
from umtbench.authoring.settings import CheckSettings
from umtbench.common.errors import InputError
from umtbench.common.names import listed
from umtbench.results.folder import ResultsFolder
from umtbench.results.model import Failure, Outcome, Stage, StepFailed
from umtbench.system.command import placeholders
from umtbench.system.loader import load_system
from umtbench.system.manifest import Manifest
from umtbench.system.sourcetree import CHECK_MARKER

log = logging.getLogger(__name__)

_REMEDIES = {
    "train": "`train` must exit with 0, on a small corpus too. A system that needs more text or time can be "
    "given lighter settings with preset= or system.PARAM=.",
    "awkward": "It trains on plain text, but not once the corpus holds \\r, |||, <s>, other scripts or a "
    "very long line. Real corpora do: treat them as ordinary text, and end lines at \\n only.",
    "translate": "`translate` must exit with 0, having written to {output} a line of UTF-8 for each line of "
    "{input}.",
    "order": "Put the outputs back in the input's order. Batching by length and parallel workers lose it.",
    "stages": 'Write {model}/stages.json as in [{"name": "final", "translate": true, "lexicon": false}], and '
    "list only stages that the commands can load.",
    "lexicon": "`lexicon` must write one line for each word, in order: its best translation alone, or a "
    "blank line if the word is unknown.",
    "until": "When {until} is `lexicon`, `train` may stop early, but must leave a stage that `lexicon` "
    "can load.",
    "seed": "Seed every generator with {seed}, and do not depend on the order of a hash table or of threads. "
    "Until then a rerun gives other scores, so compare several seeds. A command without {seed} runs only "
    "once for all the seeds that give it the same model, so give {seed} to each command that is random.",
    "folder": "Write only to {cache}, {scratch}, {stats} and {output}, and in `train` to {model}. Locally "
    "anything else is discarded, and in a container it is read-only.",
    "output": "The output is scored exactly as it is written, so tokenised or escaped text lowers BLEU.",
}


def check_system(settings: CheckSettings) -> list[CheckResult]:
    """Return one result for each check. Raises InputError if the system cannot be run at all."""
    system = load_system(settings.system)
    with _workspace(settings.out) as folder, _quietly():
        results = [*_run_checks(settings, system.manifest, folder), _check_folder(folder)]
    checks = ["manifest", "train", "translate", "order", *(kind.check for kind in awkward_lines())]
    checks += ["stages", "lexicon", "output", "seed", "folder"]
    latest = {result.check: result for result in results}
    return [latest.get(check) or _skip(check, "needs a check that failed") for check in checks]


def _run_checks(settings: CheckSettings, manifest: Manifest, folder: Path) -> Iterator[CheckResult]:
    yield _pass("manifest", f"{manifest.name}, with {', '.join(manifest.commands)}")

    log.info("running %s on made-up text", manifest.name)
    run = CheckRun(settings, manifest, folder / "first", awkward=True)
    outcome, *reruns = run.run(run.words, reruns=True)
    if (failure := outcome.failure) and not outcome.training:
        if failure.step == "build":
            raise InputError("\n    | ".join([failure.cause, *failure.log_tail.splitlines()]))
        if failure.status == "invalid-output" and "stages.json" in failure.cause:
            yield _fail("stages", failure)
            return
        if failure.status == "failed":
            log.info("that failed; running it on plain text")
            run = CheckRun(settings, manifest, folder / "plain", awkward=False)
            outcome, *reruns = run.run(run.words, reruns=True)
        yield _fail("train", failure, "awkward" if outcome.training else "train")
    elif manifest.train:
        yield _pass("train", f"{len(made_up().training)} lines a side, and the awkward lines below")
    else:
        yield _skip("train", "there is no such command")
    if not outcome.training:
        return
    stages = outcome.training.stages

    # A job ends at its first failure, and the lexicon comes before the translations.
    if outcome.failure and outcome.failure.step == "lexicon":
        yield _fail("lexicon", outcome.failure)
        run.words = []
        [outcome] = run.run([])
    elif not manifest.lexicon:
        yield _skip("lexicon", "there is no such command, so there will be no BLI")
    if outcome.failure:
        yield _failed_translation(run, outcome.failure, stages)
        return

    yield _check_stages(manifest, stages)
    output = run.read(outcome.tests[-1].translation)
    yield _check_output(run.warnings)
    yield from _check_translations(run, output)
    if run.words:
        yield _check_lexicon(run, outcome, reruns)
    log.info("running it again with the same seed")
    yield _check_seed(run, outcome, CheckRun(settings, manifest, folder / "again", awkward=run.awkward))


def _failed_translation(run: CheckRun, failure: Failure, stages: Sequence[Stage]) -> CheckResult:
    """Blame the list of stages if the last stage translates, and `translate` otherwise."""
    if sum(stage.translate for stage in stages) > 1:
        try:
            run.translate(made_up().sentences.lines)
        except StepFailed as error:
            return _fail("translate", error.failure)
        return _fail("stages", failure)
    return _fail("translate", failure)


def _check_translations(run: CheckRun, output: list[str]) -> Iterator[CheckResult]:
    log.info("translating permuted and awkward lines")
    try:
        order = judge_order(made_up().sentences, output, run.translate)
    except StepFailed as error:
        yield _fail("translate", error.failure)
        return
    yield _pass("translate", f"{len(output)} lines in, {len(output)} out")
    yield _check_order(order)
    yield from check_awkward_lines(run.translate, order.steady)


def _check_order(order: OrderResult) -> CheckResult:
    if order.verdict == "unknown":
        remedy = "If that is not expected of so little training text, check that `translate` reads {input}."
        return CheckResult(check="order", status="warn", detail=order.evidence, remedy=remedy)
    if order.verdict == "broken":
        return CheckResult(check="order", status="fail", detail=order.evidence, remedy=_REMEDIES["order"])
    return _pass("order", order.evidence)


def _check_stages(manifest: Manifest, stages: Sequence[Stage]) -> CheckResult:
    for name, command in manifest.commands.items():
        marked = [stage for stage in stages if getattr(stage, name, False)]
        if len(marked) > 1 and "stage" not in placeholders(command):
            detail = f"only one of {len(marked)} stages is scored, as `{name}` is not told which to use"
            return CheckResult(
                check="stages", status="warn", detail=detail, remedy=f"Pass {{stage}} to `{name}`."
            )
    return _pass("stages", ", ".join(stage.name for stage in stages))


def _check_lexicon(run: CheckRun, outcome: Outcome, reruns: Sequence[Outcome]) -> CheckResult:
    def fault(detail: str, remedy: str = _REMEDIES["lexicon"]) -> CheckResult:
        return CheckResult(check="lexicon", status="fail", detail=detail, remedy=remedy)

    if not outcome.lexicons:
        return fault("the command is never called", 'Mark a stage with "lexicon": true in stages.json.')
    for rerun in reruns:
        if rerun.failure:
            return _fail("lexicon", rerun.failure, "until")
    answers = run.read(outcome.lexicons[0].translation)
    if any("\t" in answer.strip() for answer in answers):
        return fault("an answer holds several fields, with tabs between")
    try:
        order = judge_order(made_up().words, answers, run.look_up)
    except StepFailed as error:
        return _fail("lexicon", error.failure)
    if order.verdict == "broken":
        return fault(order.evidence)
    detail = f"{len(answers)} words in, {len(answers)} lines out"
    return _pass("lexicon", f"{detail}, in order" if order.verdict == "kept" else detail)


def _check_output(warnings: Sequence[str]) -> CheckResult:
    # It is not the system's fault if the corpus is too small for its preset, or the user chose other weights.
    about_settings = ("preset ", "the weights ")
    faults = [
        warning
        for warning in warnings
        if not warning.startswith(about_settings) and "discarded" not in warning
    ]
    if faults:
        return CheckResult(
            check="output", status="warn", detail="; ".join(faults), remedy=_REMEDIES["output"]
        )
    return _pass("output", "not tokenised, escaped or blank")


def _check_seed(run: CheckRun, outcome: Outcome, second_run: CheckRun) -> CheckResult:
    """Warn if a second run differs. That is no failure, because many GPU kernels are not deterministic."""
    [repeat] = second_run.run(run.words)
    if repeat.failure:
        return CheckResult.of_failure(
            "seed", repeat.failure, "The same job passed once, then failed. See the log."
        )
    first, second = _all_lines(run, outcome), _all_lines(second_run, repeat)
    if first == second:
        return _pass("seed", "seed 1 repeats its output exactly in a second run")
    differing = sum(first.get(place) != second.get(place) for place in first | second)
    detail = f"seed 1 does not repeat its output: {differing} of {len(first)} lines differ in a second run"
    return CheckResult(check="seed", status="warn", detail=detail, remedy=_REMEDIES["seed"])


def _all_lines(run: CheckRun, outcome: Outcome) -> dict[tuple[str, str, int], str]:
    """Return every output line, keyed by command, stage and line number."""
    return {
        (command, result.stage, number): line
        for command, results in (("translate", outcome.tests), ("lexicon", outcome.lexicons))
        for result in results
        for number, line in enumerate(run.read(result.translation))
    }


def _check_folder(workspace: Path) -> CheckResult:
    folders = [ResultsFolder.open(path) for path in workspace.glob("*/runs")]
    outcomes = [folder.outcome(job.id) for folder in folders for job in folder.jobs()]
    steps = [step for outcome in outcomes if outcome for step in outcome.steps]
    if written := sorted({f"`{step.name}` wrote {name}" for step in steps for name in step.discarded}):
        return CheckResult(check="folder", status="fail", detail=listed(written), remedy=_REMEDIES["folder"])
    return _pass("folder", "it wrote nothing in its own folder, and only `train` wrote to {model}")


def _pass(check: str, detail: str) -> CheckResult:
    return CheckResult(check=check, status="pass", detail=detail)


def _skip(check: str, detail: str) -> CheckResult:
    return CheckResult(check=check, status="skip", detail=detail)


def _fail(check: str, failure: Failure, remedy: str | None = None) -> CheckResult:
    return CheckResult.of_failure(check, failure, _REMEDIES[remedy or check])


@contextmanager
def _workspace(out: Path | None) -> Iterator[Path]:
    """Make a new folder, so that no stored result is reused in place of a second run."""
    with ExitStack() as stack:
        if out is None:
            folder = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="umtbench-check-")))
        else:
            try:
                out.mkdir(parents=True, exist_ok=True)
                folder = Path(tempfile.mkdtemp(prefix="check-", dir=out))
            except OSError as error:
                raise InputError(f"cannot use {out} for out=: {error.strerror}") from error
            log.info("keeping the text, models and logs in %s", folder)
        # The marker keeps this folder out of the system's files, if it is inside the system's folder.
        (folder / CHECK_MARKER).touch()
        yield folder.resolve()


@contextmanager
def _quietly() -> Iterator[None]:
    """Hide a run's progress lines and warnings, since the checks report what matters."""
    with ExitStack() as stack:
        for package in (prepare, runner):
            logger = logging.getLogger(package.__name__)
            stack.callback(logger.setLevel, logger.level)
            logger.setLevel(logging.ERROR)
        yield
