"""A verdict for the terminal, a pull request or a test reporter. Each format escapes the user's text."""

import re
from statistics import fmean
from typing import Literal
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from umtbench.common.tables import Table
from umtbench.common.units import counted
from umtbench.gate.rule import LARGE_LOSS
from umtbench.gate.verdict import CellVerdict, GateMetric, SeedScore, Verdict
from umtbench.stats.significance import ALPHA

Format = Literal["table", "markdown", "junit", "json"]

# Control characters, and the others that XML 1.0 cannot hold even when escaped.
_UNPRINTABLE = re.compile(r"[\x00-\x1f\x7f-\x9f\u2028\u2029\ud800-\udfff\ufffe\uffff]")
_MARKDOWN = re.compile(r"[\\`*_\[\]<>|&~$#]")
_LINK_STARTS = re.compile(r"@|\\#|:(?=//)|www(?=\.)", re.IGNORECASE)
_SEEDS_SHOWN = 5
_TITLE = "bench gate"


def render_verdict(verdict: Verdict, form: Format = "table") -> str:
    if form == "json":
        return verdict.model_dump_json(indent=1)
    return {"table": _text, "markdown": _markdown, "junit": _junit}[form](verdict)


def render_refusal(message: str, form: Format) -> str:
    """Render an error to replace the verdict's file, so that an earlier verdict is not read as new."""
    if form == "markdown":
        return _without_links(f"### {_TITLE}: NO VERDICT\n\nThe gate stopped: {_escaped(message)}")
    case = Element("testcase", classname=_TITLE, name="comparable results")
    SubElement(case, "error", message=_printable(message)).text = _printable(message)
    return _xml(_TITLE, [case], [])


def _headline(verdict: Verdict) -> str:
    cells = verdict.cells
    total = counted(len(cells), "cell")
    if regressions := sum(cell.regression for cell in cells):
        return f"FAIL: a regression in {regressions} of {total}"
    if large := sum(cell.outcome == "large-unclear" for cell in cells):
        return f"UNDECIDED: a loss of over {LARGE_LOSS:g} BLEU that may be chance, in {large} of {total}"
    text = f"PASS: no regression in {total}"
    if unclear := sum(cell.outcome == "unclear" for cell in cells):
        text += f", but {unclear} unclear"
    if new := sum(cell.outcome == "new" for cell in cells):
        text += f"; {new} new, and not compared"
    return text


def _subject(verdict: Verdict) -> str:
    candidate, baseline = ", ".join(verdict.candidate_systems) or "none", ", ".join(verdict.baseline_systems)
    scope = f"{verdict.suite}, tier {verdict.tier}, split {verdict.split}"
    return f"Candidate {candidate} against baseline {baseline}, on {scope}"


def _legend(verdict: Verdict) -> list[str]:
    cells: dict[str, dict[str, None]] = {}
    for cell in verdict.cells:
        if cell.signature:
            cells.setdefault(cell.signature, {})[cell.cell] = None
    if len(cells) > 1:
        signatures = "; ".join(f"{signature} in {', '.join(names)}" for signature, names in cells.items())
    else:
        signatures = "".join(cells)
    title = verdict.metric.title
    rule = (
        f"A loss fails if it is over {verdict.margin:g} {title} and p is at most {ALPHA:g}. p tests only for "
        "a loss, so a gain has none. It is raised to allow for the test's approximation, and corrected for "
        "the number of cells"
    )
    rule += f", and for looking again with up to {verdict.max_seeds} seeds." if verdict.max_seeds else "."
    varying = [cell.baseline + cell.candidate for cell in verdict.cells if not cell.same_for_any_seed]
    if any(len({seed.below_floor for seed in seeds}) > 1 for seeds in varying):
        rule += " Unlike the change and its interval, p leaves out the seeds that are at the floor."
    direction = "" if verdict.metric.higher_is_better else f" A lower {title} is better."
    return [rule, f"Scores are means over seeds.{direction} {title} signature: {signatures}"]


def _name(verdict: Verdict, cell: CellVerdict) -> str:
    several = len(verdict.baseline_systems) > 1 or len(verdict.candidate_systems) > 1
    return _printable(f"{cell.system} {cell.cell}" if several else cell.cell)


def _outcome(cell: CellVerdict) -> str:
    return f"REGRESSION: {cell.outcome}" if cell.regression else cell.outcome


def _scores(seeds: list[SeedScore], decimals: int) -> str:
    if not seeds:
        return "-"
    scores = [seed.score for seed in seeds]
    mean, each = f"{fmean(scores):.{max(2, decimals)}f}", f"{{:.{decimals}f}}".format
    if len(scores) > _SEEDS_SHOWN:
        return f"{mean} ({each(min(scores))} to {each(max(scores))})"
    return f"{mean} ({' / '.join(map(each, scores))})" if scores[1:] else mean


def _figures(cell: CellVerdict, metric: GateMetric) -> dict[str, str]:
    at_floor = (
        f"{sum(seed.below_floor for seed in seeds)}/{len(seeds)}" if seeds else "-"
        for seeds in (cell.baseline, cell.candidate)
    )
    figures = {side: _scores(getattr(cell, side), metric.decimals) for side in ("baseline", "candidate")}
    figures |= {"change": "-", "95% interval": "-", "p of a loss": "-", "at the floor": " to ".join(at_floor)}
    if cell.p_value is not None:
        form = f"+z.{max(2, metric.decimals)}f"
        figures["change"] = f"{cell.change:{form}}"
        figures["95% interval"] = f"{cell.low:{form}} to {cell.high:{form}}"
    gain = (cell.change or 0) * (1 if metric.higher_is_better else -1)
    if cell.p_value is not None and (cell.p_value < 1 or gain < 0):
        figures["p of a loss"] = "<0.001" if cell.p_value < 0.001 else f"{cell.p_value:.3f}"
    return figures


def _table(verdict: Verdict) -> Table:
    names = list(_figures(verdict.cells[0], verdict.metric))
    rows = [
        [_name(verdict, cell), _outcome(cell), *_figures(cell, verdict.metric).values()]
        for cell in verdict.cells
    ]
    return Table(["cell", "verdict", *names], rows, names[2:])


def _explanations(verdict: Verdict) -> list[tuple[str, str]]:
    """Return each cell's outcome and reason, with the regressions first."""
    cells = sorted((cell for cell in verdict.cells if cell.reason), key=lambda cell: not cell.regression)
    return [(_outcome(cell), f"in {_name(verdict, cell)}: {_printable(cell.reason)}") for cell in cells]


def _text(verdict: Verdict) -> str:
    blocks = [
        [_printable(_subject(verdict)), _table(verdict).as_text(), *map(_printable, _legend(verdict))],
        [f"{outcome} {reason}" for outcome, reason in _explanations(verdict)],
        verdict.notes,
        [_headline(verdict)],
    ]
    return "\n\n".join("\n".join(lines) for lines in blocks if lines)


def _markdown(verdict: Verdict) -> str:
    blocks = [
        f"### {_TITLE}: {_headline(verdict)}",
        _escaped(_subject(verdict)) + ".",
        "\n".join(f"- **{outcome}** {_escaped(reason)}" for outcome, reason in _explanations(verdict)),
        _table(verdict).as_markdown(),
        *(f"> {_escaped(note)}" for note in verdict.notes),
        _escaped(" ".join(_legend(verdict))),
    ]
    return _without_links("\n\n".join(filter(None, blocks)))


def _junit(verdict: Verdict) -> str:
    cases = []
    for cell in verdict.cells:
        case = Element(
            "testcase", classname=_printable(f"{verdict.suite}.{cell.system}"), name=_printable(cell.cell)
        )
        figures = "\n".join(f"{name}: {value}" for name, value in _figures(cell, verdict.metric).items())
        message = _printable(f"{cell.outcome}: {cell.reason}" if cell.reason else cell.outcome)
        if not cell.passed:
            SubElement(case, "failure", type=cell.outcome, message=message).text = f"{message}\n{figures}"
        elif cell.change is None:
            SubElement(case, "skipped", message=message)
        SubElement(case, "system-out").text = f"{message}\n{figures}"
        cases.append(case)
    lines = [_headline(verdict), _subject(verdict), *verdict.notes, *_legend(verdict)]
    return _xml(f"{_TITLE}: {verdict.suite}", cases, lines)


def _xml(name: str, cases: list[Element], lines: list[str]) -> str:
    tags = {"failures": "failure", "errors": "error", "skipped": "skipped"}
    counts = {key: str(sum(case.find(tag) is not None for case in cases)) for key, tag in tags.items()}
    root = Element("testsuites")
    suite = SubElement(root, "testsuite", {"name": _printable(name), "tests": str(len(cases)), **counts})
    suite.extend(cases)
    SubElement(suite, "system-out").text = "\n".join(map(_printable, lines))
    indent(root)
    return '<?xml version="1.0" encoding="UTF-8"?>\n' + tostring(root, encoding="unicode")


def _printable(text: str) -> str:
    return _UNPRINTABLE.sub(" ", text)


def _escaped(text: str) -> str:
    return _MARKDOWN.sub(r"\\\g<0>", _printable(text))


def _without_links(markdown: str) -> str:
    """GitHub links @name, #1 and bare addresses, escaped or not. A zero-width space prevents it."""
    return _LINK_STARTS.sub(r"\g<0>&#8203;", markdown)
