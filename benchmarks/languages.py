"""Other languages than those of the stress test, and the check for sides that are shifted."""

import random

from benchmarks.common.corpora import CODES
from benchmarks.common.measurement import Blocks
from benchmarks.common.runs import finals, run
from benchmarks.common.tables import listed, paragraphs, table
from benchmarks.common.workspace import ROOT, Workspace
from umtbench.api import Row
from umtbench.common.text import iter_lines
from umtbench.stats.shifts import find_shifts

CORPORA = {"Europarl": "europarl/train.{}.xz", "Multi30k": "multi30k/train.{}.gz"}
SIZES = (12, 20, 50, 200)
TRIALS = 1000


def scores(space: Workspace) -> Blocks:
    def entries(row: Row) -> list[str]:
        tokeniser = dict(part.split(":", 1) for part in str(row.bleu_signature).split("|"))["tok"]
        figures = (listed([score]) for score in (row.floor_bleu, row.bleu, row.chrf))
        return [row.pair, f"{row.lines['src']:,}", f"`{tokeniser}`", *figures]

    rows = finals(run(space, ROOT / "benchmarks/languages.yaml", "pbsmt", space.work / "languages"))
    yield (
        "languages",
        table(["Pair", "Training pairs", "Tokeniser", "Floor", "BLEU", "chrF"], map(entries, rows)),
    )


def shifts(space: Workspace) -> Blocks:
    rows, mistaken, total = [], 0, 0
    for name, pattern in CORPORA.items():
        french, english = (list(map(len, iter_lines(space.data / pattern.format(code)))) for code in CODES)
        mistaken += sum(shift.stop - shift.start for shift in find_shifts(french, english))
        total += len(french)
        starts = random.Random(0).sample(range(len(french) - max(SIZES) - 1), TRIALS)
        for offset, text in ((1, "shifted by a line"), (0, "aligned")):
            found = [
                sum(
                    bool(find_shifts(french[n : n + size], english[n + offset : n + offset + size]))
                    for n in starts
                )
                for size in SIZES
            ]
            rows.append([f"{name}, {text}", *(f"{count / TRIALS:.1%}" for count in found)])
    whole = f"In the whole corpora, it takes {mistaken:,} of {total:,} lines for shifted."
    yield "shifts", paragraphs(table(["Passages", *(f"{size} lines" for size in SIZES)], rows), whole)
