"""The report's other tables: stages, side tests, stability, data and cost."""

from collections import Counter
from collections.abc import Iterator, Sequence
from graphlib import CycleError, TopologicalSorter
from itertools import pairwise
from statistics import fmean

from umtbench.calls import Usage
from umtbench.report.grid import NOT_APPLICABLE, Entry, Grid
from umtbench.report.runs import SystemRuns, bleu_entry, floor_entry
from umtbench.results.rows import COLLAPSED_BLI, JobResult
from umtbench.units import show_duration, show_memory


def _stage_order(results: Sequence[JobResult]) -> list[str]:
    """One order that agrees with every job's, though a job may have skipped stages."""
    orders = [list(dict.fromkeys(test.stage for test in r.outcome.tests)) for r in results if r.outcome]
    names = list(dict.fromkeys(name for order in orders for name in order))
    sorter: TopologicalSorter[str] = TopologicalSorter({name: [] for name in names})
    for order in orders:
        for earlier, later in pairwise(order):
            sorter.add(later, earlier)
    try:
        return list(sorter.static_order())
    except CycleError:
        return names


def stages(runs: SystemRuns) -> Grid:
    names: list[str | None] = [*_stage_order(runs.results)] or [None]
    rows = []
    for cell, (first, *_) in runs.cells.items():
        test = first.job.tests[0].name
        entries = [bleu_entry(runs.full(cell), test, stage=name, chrf=True) for name in names]
        rows.append(([cell, test], [floor_entry(first, test), *entries]))
    columns = ["Floor", *(name or "Result" for name in names)]
    return Grid(
        "By stage", "BLEU and chrF on the headline test after each stage.", ["Cell", "Test"], columns, rows
    )


def side_tests(runs: SystemRuns) -> Iterator[Grid]:
    """One table for each signature: tests with different numbers of references do not compare."""
    jobs = {cell: first.job for cell, (first, *_) in runs.cells.items() if len(first.job.tests) > 1}
    for signature in dict.fromkeys(
        floor.bleu_signature for job in jobs.values() for floor in job.floors.values()
    ):
        floors = {
            cell: {
                test: floor.bleu for test, floor in job.floors.items() if floor.bleu_signature == signature
            }
            for cell, job in jobs.items()
        }
        tests = list(dict.fromkeys(test for own in floors.values() for test in own))
        rows = []
        for cell, own in floors.items():
            entries = [
                bleu_entry(runs.full(cell), t, chrf=True) if t in own else NOT_APPLICABLE for t in tests
            ]
            for test, entry in zip(tests, entries, strict=True):
                if entry.value is not None:
                    entry.details.insert(1, f"floor {own[test]:.1f}")
            if own:
                rows.append(([cell], entries))
        yield Grid("Every test", f"BLEU at the last stage. Signature: {signature}", ["Cell"], tests, rows)


def stability(runs: SystemRuns) -> Grid:
    cells = {cell: seeds for cell, seeds in runs.cells.items() if seeds[0].job.dictionary}
    if not any(result.lexicon for seeds in cells.values() for result in seeds):
        cells = {}
    numbers = sorted({result.job.seed for seeds in cells.values() for result in seeds})
    rows = []
    for cell, seeds in cells.items():
        by_seed = {result.job.seed: result for result in seeds}
        entries = [_bli_entry(by_seed[seed]) if seed in by_seed else NOT_APPLICABLE for seed in numbers]
        scores = [result.lexicon.score for result in seeds if result.lexicon]
        collapsed = sum(score.bli < COLLAPSED_BLI for score in scores)
        if scores:
            rate = Entry(
                f"{collapsed} of {len(scores)}",
                f"({collapsed / len(scores):.0%})",
                kind="collapsed" if collapsed else "plain",
            )
            entries += [rate, Entry(f"{fmean(score.coverage for score in scores):.1f}")]
        else:
            entries += [NOT_APPLICABLE, NOT_APPLICABLE]
        words = seeds[0].job.dictionary
        described = (
            f"{words.words.lines:,} words" + ", automatically extracted" * words.extracted if words else ""
        )
        rows.append(([cell, described], entries))
    caption = (
        "Bilingual lexicon induction (BLI) just after mapping, in percent; an unknown word counts as wrong. "
        f"A lexicon under {COLLAPSED_BLI:g}% has collapsed."
    )
    columns = [*(f"Seed {seed}" for seed in numbers), "Collapse rate", "Coverage"]
    return Grid("Stability", caption, ["Cell", "Dictionary"], columns, rows)


def _bli_entry(result: JobResult) -> Entry:
    if result.lexicon is None:
        if result.status == "ok":
            return NOT_APPLICABLE
        return Entry(result.status, kind="muted" if result.status == "pending" else "failed")
    bli = result.lexicon.score.bli
    if bli < COLLAPSED_BLI:
        return Entry(f"{bli:.1f}", details=["▼ collapsed"], kind="collapsed", value=bli)
    return Entry(f"{bli:.1f}", value=bli)


def cell_sizes(results: Sequence[JobResult]) -> Grid:
    rows = []
    for cell, job in {result.job.cell.id: result.job for result in results}.items():
        sides = [job.data.training["src"], job.data.training["trg"]]
        entries = [Entry(f"{side.tokens:,}", details=[f"{side.lines:,} lines"]) for side in sides]
        shared = job.data.translated
        entries.append(NOT_APPLICABLE if shared is None else Entry(f"{shared / sides[0].lines:.1%}"))
        entries += [Entry(f"{job.data.overlap:,}"), Entry(f"{job.tests[0].source.lines:,}")]
        rows.append(([cell], entries))
    caption = (
        "Tokens are counted between spaces. Parallel: source lines whose translation is on the target side. "
        "Training lines that equal a test or dev line are left out."
    )
    columns = ["Source tokens", "Target tokens", "Parallel", "Lines left out", "Headline test lines"]
    return Grid("Training text", caption, ["Cell"], columns, rows)


def corpus_sizes(results: Sequence[JobResult]) -> Grid:
    corpora = {(c.name, c.languages): c for result in results for c in result.job.data.corpora}
    rows = [
        (
            [corpus.name + " (not the pinned text)" * (not corpus.pinned), ", ".join(corpus.languages)],
            [Entry(f"{count:,}") for count in (corpus.kept, corpus.empty, corpus.duplicates)],
        )
        for corpus in corpora.values()
    ]
    columns = ["Kept", "Dropped: an empty side", "Dropped: duplicates"]
    return Grid(
        "Corpora", "Lines or pairs, before anything is held out.", ["Corpus", "Languages"], columns, rows
    )


def cost(everyone: Sequence[SystemRuns]) -> Grid:
    rows = []
    for runs in everyone:
        outcomes = [result.outcome for result in runs.results if result.outcome]
        # Jobs can share a training, which is counted once.
        steps = {step.id: step.usage for outcome in outcomes for step in outcome.steps}
        usage = Usage.total(
            [*steps.values(), *(outcome.failure.usage for outcome in outcomes if outcome.failure)]
        )
        statuses = Counter(result.status for result in runs.results)
        jobs = Entry(
            str(statuses.total()), details=[f"{count} {status}" for status, count in statuses.items()]
        )
        wall = Entry(show_duration(usage.seconds)) if outcomes else NOT_APPLICABLE
        sampled = [
            Entry(text) if usage.peak_memory else NOT_APPLICABLE
            for text in (show_duration(usage.cpu_seconds), show_memory(usage.peak_memory))
        ]
        rows.append(([runs.title], [jobs, wall, *sampled]))
    caption = "Times are summed over jobs, some of which ran side by side. Memory is the largest job's."
    return Grid("Cost", caption, ["System"], ["Jobs", "Wall time", "CPU time", "Peak memory"], rows)
