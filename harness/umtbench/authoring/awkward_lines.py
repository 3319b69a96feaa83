"""Lines that real text holds, and that trip systems up."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import cycle, islice

from umtbench.authoring.findings import CheckResult, Status
from umtbench.authoring.sample import made_up
from umtbench.results.model import StepFailed

Translate = Callable[[list[str]], list[str]]

_CYRILLIC = "Привет"
_SINHALA = "\u0dc1\u0dca\u200d\u0dbb\u0dd3"
_LONG_WORDS = 2000


@dataclass(frozen=True)
class HardLine:
    check: str
    what: str
    lines: Sequence[str]
    remedy: str
    damage: Mapping[str, tuple[Status, str]] = field(default_factory=dict)
    """Text that is in the output only if the system mangled what it meant to copy, and what that shows."""


def probes() -> list[HardLine]:
    running = cycle(word for source, _ in made_up().dev for word in source.split())
    return [
        HardLine(
            "long-lines",
            f"a line of {_LONG_WORDS:,} words",
            [" ".join(islice(running, _LONG_WORDS))],
            "Cut a long line short, or translate it in pieces and join them; do not drop or wrap it.",
        ),
        HardLine(
            "line-ends",
            r"lines that hold \r, U+2028, U+0085 or a form feed",
            ["red\rboat ahoy", "one\u2028two three", "four\u0085five six", "last\x0cpage here"],
            r'End lines at \n only. In Python, open files with newline="\n", and do not use splitlines().',
        ),
        HardLine(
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
        HardLine(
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
        # Last, so that the input ends with a blank line even when all probes share it.
        HardLine(
            "blank-lines",
            "blank lines, first, last and between",
            ["", "  ", "", ""],
            "Write a line for each blank line too, in its place, and end every line with \\n.",
        ),
    ]


def training_lines() -> list[str]:
    """The probes' lines that a corpus may hold. Preparation drops blank ones."""
    return [line for probe in probes() for line in probe.lines if line.strip()]


def try_probes(translate: Translate, steady: Mapping[str, str]) -> Iterator[CheckResult]:
    """`steady` gives ordinary lines' known outputs, by which a shift shows even if the count is right."""
    every = probes()
    # A neural system takes seconds to start, so all share one call unless that finds a fault. Without
    # steady lines they cannot: a dropped line and a split one would cancel out unseen.
    shared = HardLine(
        "translate", "", ["", *(line for probe in every for line in probe.lines)], _SHARED_REMEDY
    )
    together = _attempt(shared, translate, steady) if len(steady) >= len(shared.lines) else None
    if isinstance(together, list):
        outputs = iter(together[1:])
        yield from (_inspect(probe, list(islice(outputs, len(probe.lines)))) for probe in every)
        return
    results = [_attempt(probe, translate, steady) for probe in every]
    if together and all(isinstance(result, list) for result in results):
        yield together
    for probe, result in zip(every, results, strict=True):
        yield _inspect(probe, result) if isinstance(result, list) else result


_SHARED_REMEDY = "It failed on all the awkward lines in one input, but on no kind alone. See the log."


def _attempt(probe: HardLine, translate: Translate, steady: Mapping[str, str]) -> list[str] | CheckResult:
    """The outputs for the probe's lines, which are sent with an ordinary line between each two."""
    ordinary = dict.fromkeys([*steady, *made_up().sentences.lines])
    lines = [line for pair in zip(probe.lines, ordinary, strict=False) for line in pair]
    lines = lines if probe.lines[-1] else lines[:-1]
    try:
        outputs = translate(lines)
    except StepFailed as error:
        return CheckResult.of_failure(probe.check, error.failure, probe.remedy)
    for place, line in enumerate(lines):
        if line in steady and outputs[place] != steady[line] and steady[line] in outputs:
            detail = f"the translation of line {place + 1} came out on line {outputs.index(steady[line]) + 1}"
            return CheckResult(check=probe.check, status="fail", detail=detail, remedy=probe.remedy)
    return outputs[::2]


def _inspect(probe: HardLine, outputs: Sequence[str]) -> CheckResult:
    for sign, (status, detail) in probe.damage.items():
        if any(sign in output for output in outputs):
            return CheckResult(check=probe.check, status=status, detail=detail, remedy=probe.remedy)
    return CheckResult(check=probe.check, status="pass", detail=probe.what)
