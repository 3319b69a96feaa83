"""Checks a system on lines that occur in real text and often break MT systems."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import cycle, islice

from umtbench.authoring.check_results import CheckResult, CheckStatus
from umtbench.authoring.made_up_corpus import made_up
from umtbench.results.model import StepFailed

Translate = Callable[[list[str]], list[str]]

_CYRILLIC = "Привет"
_SINHALA = "\u0dc1\u0dca\u200d\u0dbb\u0dd3"
_LONG_WORDS = 2000
_SHARED_REMEDY = "It failed on all the awkward lines in one input, but on no kind alone. See the log."


@dataclass(frozen=True)
class AwkwardLines:
    check: str
    description: str
    lines: Sequence[str]
    remedy: str
    damage: Mapping[str, tuple[CheckStatus, str]] = field(default_factory=dict)
    """Strings that show that the system damaged text that it copied, each with a status and a message."""


def awkward_lines() -> list[AwkwardLines]:
    words = cycle(word for source, _ in made_up().dev for word in source.split())
    return [
        AwkwardLines(
            "long-lines",
            f"a line of {_LONG_WORDS:,} words",
            [" ".join(islice(words, _LONG_WORDS))],
            "Cut a long line short, or translate it in pieces and join them; do not drop or wrap it.",
        ),
        AwkwardLines(
            "line-ends",
            r"lines that hold \r, U+2028, U+0085 or a form feed",
            ["red\rboat ahoy", "one\u2028two three", "four\u0085five six", "last\x0cpage here"],
            r'End lines at \n only. In Python, open files with newline="\n", and do not use splitlines().',
        ),
        AwkwardLines(
            "markup",
            "lines that hold |||, <s>, tabs, quotes or backslashes",
            [
                "left ||| middle | right",
                "<s> [x] <unk> </s> &apos;",
                "one\ttab and\u00a0no break",
                '"an open quote, 100%s {0} $HOME *',
                "-n C:\\new\\table \\",
            ],
            "Treat these as ordinary text: escape them on the way in, and undo that on the way out.",
            dict.fromkeys(
                ("&#124;", "&lt;", "&#91;", "&amp;apos;"), ("warn", "escapes are left in the output")
            ),
        ),
        AwkwardLines(
            "scripts",
            "Cyrillic, Devanagari, Sinhala with joiners, Chinese, Japanese, Korean, Arabic and emoji",
            [
                f"{_CYRILLIC}, как дела?",
                "नमस्ते, तपाईंलाई कस्तो छ।",
                f"{_SINHALA} ලංකාව ලස්සනයි.",
                "今天天气很好。こんにちは。안녕하세요.",
                "مرحبا بالعالم 🙂 déjà vu",
            ],
            "Read and write UTF-8 whatever the locale, and keep a word's combining marks and joiners.",
            {
                _CYRILLIC[1:3].encode().decode(encoding): ("fail", f"UTF-8 was read as {encoding}")
                for encoding in ("Latin-1", "Windows-1252")
            }
            | {
                _SINHALA.replace("\u200d", gap): ("warn", "a Sinhala word lost its zero-width joiner")
                for gap in ("", " ")
            },
        ),
        # Last, so that the input ends with a blank line even when all kinds share one input.
        AwkwardLines(
            "blank-lines",
            "blank lines, first, last and between",
            ["", "  ", "", ""],
            "Write a line for each blank line too, in its place, and end every line with \\n.",
        ),
    ]


def training_lines() -> list[str]:
    """Return the awkward lines that a corpus may hold. Preparation drops blank lines."""
    return [line for kind in awkward_lines() for line in kind.lines if line.strip()]


def check_awkward_lines(translate: Translate, steady: Mapping[str, str]) -> Iterator[CheckResult]:
    """`steady` has the known outputs of ordinary lines, which reveal a shift even if the count is right."""
    kinds = awkward_lines()
    # A neural system takes seconds to start, so all kinds share one call unless that finds a fault.
    # That needs enough steady lines: otherwise a dropped line and a split line could hide each other.
    shared = AwkwardLines(
        "translate", "", ["", *(line for kind in kinds for line in kind.lines)], _SHARED_REMEDY
    )
    together = _attempt(shared, translate, steady) if len(steady) >= len(shared.lines) else None
    if isinstance(together, list):
        outputs = iter(together[1:])
        yield from (_inspect(kind, list(islice(outputs, len(kind.lines)))) for kind in kinds)
        return
    results = [_attempt(kind, translate, steady) for kind in kinds]
    if together and all(isinstance(result, list) for result in results):
        yield together
    for kind, result in zip(kinds, results, strict=True):
        yield _inspect(kind, result) if isinstance(result, list) else result


def _attempt(kind: AwkwardLines, translate: Translate, steady: Mapping[str, str]) -> list[str] | CheckResult:
    """Translate the awkward lines with an ordinary line between each two. Return their outputs or a fault."""
    ordinary = dict.fromkeys([*steady, *made_up().sentences.lines])
    lines = [line for pair in zip(kind.lines, ordinary, strict=False) for line in pair]
    lines = lines if kind.lines[-1] else lines[:-1]
    try:
        outputs = translate(lines)
    except StepFailed as error:
        return CheckResult.of_failure(kind.check, error.failure, kind.remedy)
    for place, line in enumerate(lines):
        if line in steady and outputs[place] != steady[line] and steady[line] in outputs:
            detail = f"the translation of line {place + 1} came out on line {outputs.index(steady[line]) + 1}"
            return CheckResult(check=kind.check, status="fail", detail=detail, remedy=kind.remedy)
    return outputs[::2]


def _inspect(kind: AwkwardLines, outputs: Sequence[str]) -> CheckResult:
    for sign, (status, detail) in kind.damage.items():
        if any(sign in output for output in outputs):
            return CheckResult(check=kind.check, status=status, detail=detail, remedy=kind.remedy)
    return CheckResult(check=kind.check, status="pass", detail=kind.description)
