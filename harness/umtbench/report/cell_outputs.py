"""The sentences of a cell's page: its headline test, and the outputs that the page offers."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from enum import IntEnum

from umtbench.analysis.runs import CellRuns
from umtbench.analysis.suite_analysis import SuiteAnalysis
from umtbench.common.errors import InputError
from umtbench.common.store import Text, TextStore
from umtbench.html.site import packed
from umtbench.language.normalization import normalized
from umtbench.results.model import Job
from umtbench.scoring.normalizing import lowercases_dotless_i

MAX_BYTES = 20_000_000
"""The most output text that a page holds, before it is compressed."""


class _Priority(IntEnum):
    """The order in which outputs get a place on a page that cannot hold them all."""

    FIRST_SEED = 0
    BEST_OR_WORST_SEED = 1
    STAGE_OF_FIRST_SEED = 2
    OTHER_SEED = 3
    STAGE_OF_OTHER_SEED = 4


@dataclass(frozen=True)
class _Output:
    system: str
    name: str
    text: Text
    bleu: float
    priority: _Priority = _Priority.FIRST_SEED
    seed: int | None = None
    is_final: bool = True


@dataclass(frozen=True)
class Sentences:
    packed: str = ""
    """The data of sentences.js, as compressed JSON in base 64. It is empty if the test cannot be read."""
    left_out: int = 0
    """The number of outputs for which the page has no room."""
    read_errors: list[str] = field(default_factory=list)


def read_sentences(analysis: SuiteAnalysis, job: Job) -> Sentences:
    test, store = job.tests[0], analysis.folder.store
    outputs = list(_outputs(analysis, job))
    offered = _within_limit(outputs, store)
    lines: dict[Text, list[str]] = {}
    errors = []
    for text in dict.fromkeys([test.source, *test.references, *(output.text for output in offered)]):
        try:
            lines[text] = list(map(normalized if job.normalize else str, store.lines(text)))
        except InputError as error:
            errors.append(str(error).replace(f"{analysis.folder.root}/", ""))
    if not lines.keys() >= {test.source, *test.references}:
        return Sentences(read_errors=errors)
    column = {text: number for number, text in enumerate(lines)}
    data = {
        "languages": job.cell.languages,
        "lowercaseAs": _lowercase_locale(job, [lines[text] for text in test.references]),
        "source": column[test.source],
        "references": [column[text] for text in test.references],
        "outputs": [
            {"system": o.system, "name": o.name, "seed": o.seed, "bleu": f"{o.bleu:.1f}"}
            | {"isFinal": o.is_final, "isMain": o.priority is _Priority.FIRST_SEED, "column": column[o.text]}
            for o in offered
            if o.text in lines
        ],
        # A row for each sentence. The outputs for one sentence are alike, so this order compresses well.
        "rows": list(zip(*lines.values(), strict=True)),
    }
    return Sentences(packed(data), len(outputs) - len(offered), errors)


def _lowercase_locale(job: Job, references: Sequence[Sequence[str]]) -> str | None:
    """The locale in which the page lowercases as the scores did. None if the scores keep the case."""
    if not job.lowercase:
        return None
    return "tr" if lowercases_dotless_i(references, job.scoring) else "en"


def _outputs(analysis: SuiteAnalysis, job: Job) -> Iterator[_Output]:
    test = job.tests[0]
    for runs in analysis.systems:
        if cell := runs.cells.get(job.cell.id):
            yield from _system_outputs(runs.title, cell, test.name)
    if job.cell.condition != "supervised" and (ceiling := analysis.ceiling_of(job)):
        runs, cell = ceiling
        yield from _system_outputs(f"Ceiling: {runs.title} on {cell.job.cell.corpus}", cell, test.name)
    floor = "Floor: a copy of the source"
    yield _Output(floor, floor, test.source, job.floor.bleu)


def _system_outputs(system: str, cell: CellRuns, test: str) -> Iterator[_Output]:
    """Yield the output of every stage of every full run."""
    runs = [
        (run.job.seed, stages)
        for run in cell.full_runs
        if run.outcome and (stages := [result for result in run.outcome.tests if result.test == test])
    ]
    bleus = {seed: stages[-1].bleu for seed, stages in runs}
    extremes = {choose(bleus, key=bleus.__getitem__) for choose in (max, min) if bleus}
    for number, (seed, stages) in enumerate(runs):
        for result in stages:
            is_final = result is stages[-1]
            if number == 0:
                priority = _Priority.FIRST_SEED if is_final else _Priority.STAGE_OF_FIRST_SEED
            elif is_final:
                priority = _Priority.BEST_OR_WORST_SEED if seed in extremes else _Priority.OTHER_SEED
            else:
                priority = _Priority.STAGE_OF_OTHER_SEED
            name = system + (f", seed {seed}" if len(cell.full_runs) > 1 else "")
            name += f", stage {result.stage}" if len(stages) > 1 else ""
            yield _Output(system, name, result.translation.output, result.bleu, priority, seed, is_final)


def _within_limit(outputs: Sequence[_Output], store: TextStore) -> list[_Output]:
    """Choose by priority, and keep the order. Each system's first seed is offered whatever its size."""
    texts: set[Text] = set()
    size = 0
    for output in sorted(outputs, key=lambda output: output.priority):
        if output.text not in texts:
            path = store.path(output.text)
            size += path.stat().st_size if path.is_file() else 0
            if size > MAX_BYTES and output.priority is not _Priority.FIRST_SEED:
                break
            texts.add(output.text)
    return [output for output in outputs if output.text in texts]
