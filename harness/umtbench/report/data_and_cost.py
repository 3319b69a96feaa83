"""Tables of the text that a run used, and of its time and memory."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from functools import cache

from umtbench.analysis.runs import SystemRuns
from umtbench.analysis.suite_analysis import SuiteAnalysis
from umtbench.common.store import Text
from umtbench.html.entries import (
    COST_CAPTION,
    COST_COLUMNS,
    TOKEN_CAPTION,
    cost_entries,
    count_entries,
    reported,
)
from umtbench.html.grid import Entry, Grid, GridRow, Label, number_entry
from umtbench.prepare.vocabulary import MAX_WORDS, MIN_COUNT
from umtbench.report.section import ReportSection
from umtbench.results.model import REPLY_COUNTS, TOKEN_COUNTS, Cost, Job


def data_tables(section: ReportSection) -> list[Grid]:
    analysis = section.analysis
    return [_cell_sizes(section), *_vocabulary_overlaps(analysis), corpus_sizes(analysis.jobs_in_order)]


def _cell_sizes(section: ReportSection) -> Grid:
    rows: list[GridRow] = []
    for job in section.analysis.jobs_in_order:
        source, target, translated = job.data.training["src"], job.data.training["trg"], job.data.translated
        counts = [*map(job.data.count_words, ("src", "trg")), source.lines, target.lines]
        counts += [job.data.overlap, job.data.removed_translations, job.tests[0].source.lines]
        parallel = number_entry(None if translated is None else 100 * translated / source.lines)
        rows.append(
            ([section.cell_link(job.cell.id)], [*(number_entry(n, digits=0) for n in counts), parallel])
        )
    caption = (
        "The size of the prepared text, as in the paper's Table 1. Tokens are counted between spaces, before "
        "a system's own tokeniser, and are estimated for a script without spaces. Two columns count the "
        "lines that were left out: for being, or nearly being, a test or dev line, or the translation of a "
        "source line. The last column is the share of source lines whose exact translation is in the target "
        "text."
    )
    columns = [f"{side} {unit}" for unit in ("tokens", "lines") for side in ("Source", "Target")]
    columns += ["Left out: test", "Left out: translation", "Test lines", "Parallel, %"]
    return Grid("Training text", caption, ["Cell"], columns, rows)


def _vocabulary_overlaps(analysis: SuiteAnalysis) -> Iterator[Grid]:
    """Yield a table for each language pair that has at least two target texts."""
    words = cache(lambda text: set(analysis.folder.store.read(text)))
    pairs: dict[str, dict[Text, str]] = {}
    for job in sorted(analysis.jobs_in_order, key=lambda job: job.cell.condition == "supervised"):
        vocabulary = job.data.vocabulary
        if vocabulary and vocabulary.lines and analysis.folder.store.intact(vocabulary):
            pairs.setdefault(job.cell.pair, {}).setdefault(vocabulary, job.cell.id.partition("/")[2])
    caption = (
        "The words in both of two target vocabularies, as a percentage of the words in either (the paper's "
        f"section 6.5). A vocabulary is the {MAX_WORDS:,} most frequent lowercased words of a text, among "
        f"those that occur at least {MIN_COUNT} times."
    )
    for pair, texts in pairs.items():
        rows: list[GridRow] = []
        for text, name in texts.items():
            shares = [100 * len(words(text) & words(t)) / len(words(text) | words(t)) for t in texts]
            entries = [Entry(f"{share:.1f}", share, heat=share / 100) for share in shares]
            rows.append(([name], [number_entry(text.lines, "muted", 0), *entries]))
        if len(texts) > 1:
            columns = ["Words", *texts.values()]
            yield Grid(f"Vocabulary overlap, {pair}", caption, ["Target of"], columns, rows, "heat")


def corpus_sizes(jobs: Sequence[Job]) -> Grid:
    corpora = {(c.name, c.languages): c for job in jobs for c in job.data.corpora}
    rows: list[GridRow] = [
        (
            [c.name if c.pinned else f"{c.name} (not the pinned text)", ", ".join(c.languages)],
            [number_entry(count, digits=0) for count in (c.kept, c.empty, c.duplicates)],
        )
        for c in corpora.values()
    ]
    columns = ["Kept", "Dropped: an empty side", "Dropped: duplicates"]
    caption = "The number of lines or sentence pairs, before test and dev sets are held out."
    return Grid("Corpora", caption, ["Corpus", "Languages"], columns, rows)


def hashes(section: ReportSection) -> Grid:
    rows: list[GridRow] = []
    for job in section.analysis.jobs_in_order:
        test, training = job.tests[0], job.data.training
        texts: list[Sequence[Text]] = [[training["src"]], [training["trg"]], [test.source], test.references]
        entries = [Entry(" ".join(text.id for text in group)) for group in texts]
        rows.append(([section.cell_link(job.cell.id)], entries))
    caption = "The first 20 digits of each text's SHA-256. The text is text/HASH.txt in the results folder."
    return Grid("Hashes", caption, ["Cell"], ["Source", "Target", "Test source", "References"], rows, "words")


def costs(systems: Sequence[SystemRuns], label: Callable[[SystemRuns], Label]) -> list[Grid]:
    """Return the table of costs, and that of irregular replies if a system counted any."""
    results = {runs: [one for result in runs.results for one in result.with_same_run] for runs in systems}
    by_system = {runs: Cost.of([r.outcome for r in results[runs] if r.outcome]) for runs in systems}
    tokens = reported(TOKEN_COUNTS, by_system.values())
    rows: list[GridRow] = []
    for runs, cost in by_system.items():
        statuses = Counter(result.status for result in results[runs])
        details = [f"{count} {status}" for status, count in statuses.items()]
        jobs = Entry(str(statuses.total()), statuses.total(), details=details)
        rows.append(([label(runs)], [jobs, *cost_entries(cost), *count_entries(cost, tokens)]))
    caption = f"{COST_CAPTION} {TOKEN_CAPTION}" if tokens else COST_CAPTION
    tables = [Grid("Cost", caption, ["System"], ["Jobs", *COST_COLUMNS, *tokens.values()], rows)]
    if replies := reported(REPLY_COUNTS, by_system.values()):
        counting = {runs: cost for runs, cost in by_system.items() if cost.counts.keys() & replies}
        rows = [([label(runs)], count_entries(cost, replies)) for runs, cost in counting.items()]
        caption = "The replies of a model that were not one clean line, as each system counted them."
        tables.append(Grid("Irregular replies", caption, ["System"], list(replies.values()), rows))
    return tables
