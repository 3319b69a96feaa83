"""What a run took: its text, and its time and memory."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from functools import cache

from umtbench.analysis.evidence import Evidence
from umtbench.analysis.runs import SystemRuns
from umtbench.common.store import Text
from umtbench.html.entries import COST_CAPTION, COST_COLUMNS, cost_entries
from umtbench.html.grid import Entry, Grid, GridRow, Label, figure
from umtbench.prepare.vocabulary import MAX_WORDS, MIN_COUNT
from umtbench.report.layout import Layout
from umtbench.results.model import Cost, Job


def jobs_of(evidence: Evidence) -> list[Job]:
    return [evidence.jobs[cell.id] for cell in evidence.cells if cell.id in evidence.jobs]


def cell_sizes(layout: Layout) -> Grid:
    """Table 1."""
    rows: list[GridRow] = []
    for job in jobs_of(layout.evidence):
        source, target, shared = job.data.training["src"], job.data.training["trg"], job.data.translated
        counts = [source.tokens, target.tokens, source.lines, target.lines]
        counts += [job.data.overlap, job.tests[0].source.lines]
        parallel = figure(None if shared is None else 100 * shared / source.lines)
        rows.append(([layout.cell(job.cell.id)], [*(figure(count, digits=0) for count in counts), parallel]))
    caption = (
        "After preparation, as in the paper's Table 1. Tokens are counted between spaces, before a system's "
        "own tokeniser. Lines that equal a test or dev line are left out. Parallel: the share of source "
        "lines whose translation is on the target side."
    )
    columns = [f"{side} {unit}" for unit in ("tokens", "lines") for side in ("Source", "Target")]
    columns += ["Lines left out", "Test lines", "Parallel, %"]
    return Grid("Training text", caption, ["Cell"], columns, rows)


def overlaps(evidence: Evidence) -> Iterator[Grid]:
    """Section 6.5, for each pair that has two target texts."""
    words = cache(lambda text: set(evidence.folder.store.read(text)))
    pairs: dict[str, dict[Text, str]] = {}
    for job in sorted(jobs_of(evidence), key=lambda job: job.cell.condition == "supervised"):
        vocabulary = job.data.vocabulary
        if vocabulary and vocabulary.lines and evidence.folder.store.intact(vocabulary):
            pairs.setdefault(job.cell.pair, {}).setdefault(vocabulary, job.cell.id.partition("/")[2])
    caption = (
        "Between the cells' target texts, as in the paper's section 6.5: the words that both have, in "
        "percent of those that either has. "
        f"A text's words are its commonest {MAX_WORDS:,} that occur {MIN_COUNT} times, lowercased."
    )
    for pair, texts in pairs.items():
        rows: list[GridRow] = []
        for text, name in texts.items():
            own = words(text)
            shares = [100 * len(own & words(other)) / len(own | words(other)) for other in texts]
            entries = [Entry(f"{share:.1f}", share, heat=share / 100) for share in shares]
            rows.append(([name], [figure(text.lines, "muted", 0), *entries]))
        if len(texts) > 1:
            columns = ["Words", *texts.values()]
            yield Grid(f"Vocabulary overlap, {pair}", caption, ["Target of"], columns, rows, "heat")


def corpus_sizes(jobs: Sequence[Job]) -> Grid:
    corpora = {(c.name, c.languages): c for job in jobs for c in job.data.corpora}
    rows: list[GridRow] = [
        (
            [corpus.name + " (not the pinned text)" * (not corpus.pinned), ", ".join(corpus.languages)],
            [figure(count, digits=0) for count in (corpus.kept, corpus.empty, corpus.duplicates)],
        )
        for corpus in corpora.values()
    ]
    columns = ["Kept", "Dropped: an empty side", "Dropped: duplicates"]
    caption = "Lines or pairs, before anything is held out."
    return Grid("Corpora", caption, ["Corpus", "Languages"], columns, rows)


def hashes(layout: Layout) -> Grid:
    rows: list[GridRow] = []
    for job in jobs_of(layout.evidence):
        test, training = job.tests[0], job.data.training
        texts: list[Sequence[Text]] = [[training["src"]], [training["trg"]], [test.source], test.references]
        entries = [Entry(" ".join(text.id for text in group)) for group in texts]
        rows.append(([layout.cell(job.cell.id)], entries))
    caption = (
        "The first 20 digits of each text's SHA-256, which name its file under text/ in the results folder."
    )
    return Grid("Hashes", caption, ["Cell"], ["Source", "Target", "Test source", "References"], rows, "words")


def costs(systems: Mapping[SystemRuns, Label]) -> Grid:
    rows: list[GridRow] = []
    for runs, label in systems.items():
        cost = Cost.of([result.outcome for result in runs.results if result.outcome])
        statuses = Counter(result.status for result in runs.results)
        details = [f"{count} {status}" for status, count in statuses.items()]
        jobs = Entry(str(statuses.total()), statuses.total(), details=details)
        rows.append(([label], [jobs, *cost_entries(cost)]))
    return Grid("Cost", COST_CAPTION, ["System"], ["Jobs", *COST_COLUMNS], rows)
