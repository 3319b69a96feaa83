"""The leaderboard's tables."""

from collections.abc import Mapping
from dataclasses import replace

from umtbench.analysis.verdicts import pretraining_caveats
from umtbench.common.units import counted
from umtbench.html.entries import (
    COST_CAPTION,
    COST_COLUMNS,
    collapse_rate_entry,
    cost_entries,
    count_entries,
    estimate_entry,
    reported,
)
from umtbench.html.grid import (
    BELOW,
    COLLAPSED,
    NOT_APPLICABLE,
    NOT_RUN,
    SIGNIFICANT,
    Entry,
    Grid,
    GridRow,
    Link,
    number_entry,
    signed,
)
from umtbench.html.heat_map import shaded
from umtbench.leaderboard.checked import CheckedCell, CheckedSubmission
from umtbench.leaderboard.ranking import Ranking
from umtbench.leaderboard.shares import Ceilings
from umtbench.leaderboard.submission import Submission
from umtbench.results.model import TOKEN_COUNTS
from umtbench.results.rows import is_collapsed
from umtbench.scoring.metrics.bleu import BLEU
from umtbench.scoring.metrics.chrf import CHRF
from umtbench.scoring.metrics.registry import DEFAULT_METRICS
from umtbench.stats.significance import ScoreDifference, estimate_mean, is_significant

_NO_TEXT = "does not read the training text"
_SCORING_RULES = (
    "A failed job counts as 0 BLEU and chrF, and as at the floor. ± is half the width of the 95% interval. "
    "Where only some seeds of a cell are at the floor, the interval leaves out the variance that they cause."
)


def ranking_table(ranking: Ranking, pages: Mapping[str, str]) -> Grid:
    rows: list[GridRow] = []
    ranks, ceilings = [place.rank for place in ranking.places], ranking.ceilings
    for place in ranking.places:
        checked = place.entry
        if place.score:
            rank = f"{place.rank} (tied)" if ranks.count(place.rank) > 1 else str(place.rank)
            scores = [estimate_entry(estimate_mean(place.score)), _lead_entry(place.lead)]
            others = (BLEU, CHRF) if ceilings else (CHRF,)
            scores += [estimate_entry(estimate_mean(checked.overall(metric))) for metric in others]
        else:
            rank, jobs = "unranked", f"{checked.jobs} of {checked.expected_jobs} jobs"
            scores = [
                Entry("incomplete", details=[jobs], kind="muted"),
                *[NOT_APPLICABLE] * (3 if ceilings else 2),
            ]
        at_floor = sum(int(cell.at_floor.sum()) for cell in checked.cells.values())
        blis = [bli for cell in checked.cells.values() for bli in cell.bli_scores]
        rates = [
            collapse_rate_entry(at_floor, checked.runs),
            collapse_rate_entry(sum(map(is_collapsed, blis)), len(blis)),
        ]
        entries = [*scores, _worst_cell_entry(checked, ceilings), *rates, _origin_entry(checked)]
        flag = Entry("none", kind="muted")
        if checked.flags:
            flag = Entry("Close to the references", kind="failed", href=f"{pages[checked.name]}#flags")
        rows.append(([rank, _link(checked, ranking, pages)], [*entries, flag]))
    if ceilings:
        columns = ["Gap closed, %", "Lead over the next", "Mean BLEU", "Mean chrF"]
        caption = (
            "Ranked by the share of the gap from floor to ceiling that a system closes, averaged over "
            f"{counted(len(ceilings.questions), 'question')}. The ceiling is the keeper's {ceilings.system}."
        )
    else:
        columns = ["Mean BLEU", "Lead over the next", "Mean chrF"]
        caption = "Ranked by mean BLEU, since this track has no ceiling from the keeper for any question."
    caption += f" BLEU and chrF are means over all cells and seeds 1 to 3. {_SCORING_RULES}"
    columns += ["Worst cell", "At the floor", "Collapsed lexicons", "Origin", "Flag"]
    return Grid("Ranking", caption, ["Rank", "System"], columns, rows)


def _lead_entry(lead: ScoreDifference | None) -> Entry:
    if lead is None:
        return NOT_APPLICABLE
    entry = Entry(signed(lead.size), lead.size, lead.margin, p_value=lead.p_two_sided)
    if is_significant(lead.p_two_sided):
        return replace(entry, marks=SIGNIFICANT)
    return replace(entry, details=["not significant"], kind="muted")


def _worst_cell_entry(checked: CheckedSubmission, ceilings: Ceilings | None) -> Entry:
    """The lowest share of the gap, or else the lowest gain. A raw BLEU would only find the hardest test."""
    if ceilings and (names := [name for name in checked.cells if name in ceilings.by_cell]):
        share, name = min((ceilings.share(name, checked.cells[name]).mean, name) for name in names)
        return Entry(f"{share:z.1f}%".replace("-", "−"), share, details=["of the gap", name])
    gain, name = min((cell.bleu.mean - cell.floor.bleu, name) for name, cell in checked.cells.items())
    return Entry(signed(gain), gain, details=["BLEU over the floor", name])


def _origin_entry(checked: CheckedSubmission) -> Entry:
    who_ran_it, *details = checked.origin.split(", ")
    if fixed := sum(cell.bleu.is_fixed for cell in checked.cells.values()):
        where = "" if fixed == len(checked.cells) else f" in {counted(fixed, 'cell')}"
        details.append(f"does not depend on the seed{where}")
    if not checked.submission.system.reads_text:
        details.append(_NO_TEXT)
    if checked.submission.by:
        details.append(f"by {checked.submission.by}")
    return Entry(who_ran_it, details=details, kind="plain" if checked.by_keeper else "muted")


def question_table(ranking: Ranking, pages: Mapping[str, str]) -> Grid:
    rows: list[GridRow] = []
    questions = ranking.ceilings.questions if ranking.ceilings else {}
    for place in ranking.places:
        if place.score and ranking.ceilings:
            shares = ranking.ceilings.by_question(place.entry).values()
            system, entries = (
                place.entry.submission.system,
                [estimate_entry(estimate_mean(s)) for s in shares],
            )
            if system.reads_text:
                entries = [replace(entry, details=pretraining_caveats(system)) for entry in entries]
            else:
                entries = [replace(NOT_APPLICABLE, details=[_NO_TEXT])] * len(entries)
            rows.append(([_link(place.entry, ranking, pages)], entries))
    cells = " ".join(f"{title}: {', '.join(names)}." for title, names in questions.items())
    caption = f"The mean percentage of the gap that a system closes in each question's cells. {cells}"
    return Grid("Gap closed by question", caption, ["System"], list(questions), rows)


def gain_table(ranking: Ranking, pages: Mapping[str, str]) -> Grid:
    def gain_entry(cell: CheckedCell | None) -> Entry:
        if cell is None:
            return NOT_RUN
        above = cell.bleu.mean - cell.floor.bleu
        details = [f"{len(cell.failures)} failed"] if cell.failures else []
        marks = BELOW * bool(cell.at_floor.any()) + COLLAPSED * any(map(is_collapsed, cell.bli_scores))
        return Entry(signed(above), above, marks=marks, details=details)

    cell_ids = ranking.places[0].entry.expected_cells
    rows: list[GridRow] = [
        ([_link(place.entry, ranking, pages)], [gain_entry(place.entry.cells.get(name)) for name in cell_ids])
        for place in ranking.places
    ]
    caption = "Mean BLEU minus the BLEU of copying the source. A failed job counts as 0 BLEU."
    return Grid("Gain over the floor", caption, ["System"], cell_ids, shaded(rows), "heat")


def system_title(checked: CheckedSubmission, ranking: Ranking) -> str:
    """Return the system's title. Add its folder if another system in the track has the same title."""
    title = _title_with_model(checked)
    count = sum(_title_with_model(place.entry) == title for place in ranking.places)
    return title if count == 1 else f"{title} [{checked.name}]"


def _title_with_model(checked: CheckedSubmission) -> str:
    """The track is only declared, so a reader needs the model's name to judge it."""
    system = checked.submission.system
    model = system.weights.name if system.weights else system.server_model
    return f"{system.title} with {model}" if model else system.title


def _link(checked: CheckedSubmission, ranking: Ranking, pages: Mapping[str, str]) -> Link:
    return Link(system_title(checked, ranking), pages[checked.name])


def cell_table(checked: CheckedSubmission) -> Grid:
    rows: list[GridRow] = []
    columns = [
        *(metric.title for metric in DEFAULT_METRICS),
        "Floor",
        "BLEU by seed",
        "BLI by seed",
        "Teachable, %",
    ]
    for name in checked.expected_cells:
        if (cell := checked.cells.get(name)) is None:
            rows.append(([name], [NOT_RUN, *[NOT_APPLICABLE] * (len(columns) - 1)]))
            continue
        scores = {
            metric: estimate_entry(cell.estimate(metric), metric.decimals) for metric in DEFAULT_METRICS
        }
        if cell.at_floor.any():
            scores[BLEU] = replace(scores[BLEU], marks=BELOW, kind="collapsed")
        seeds = zip(cell.bleu.seeds.tolist(), cell.bleu.scores, strict=True)
        bleus = ", ".join(cell.failures.get(seed) or f"{bleu:.1f}" for seed, bleu in seeds)
        bleus += " with any seed" if cell.bleu.is_fixed else ""
        bli_scores = ", ".join(f"{bli:.1f}" for bli in cell.bli_scores)
        teachable = number_entry(cell.teachable if cell.bli_scores else None, "muted", 0)
        by_seed = [Entry(text, kind="muted") if text else NOT_APPLICABLE for text in (bleus, bli_scores)]
        rows.append(([name], [*scores.values(), number_entry(cell.floor.bleu, "muted"), *by_seed, teachable]))
    caption = f"Means over the seeds, as the board computed them. {_SCORING_RULES}"
    return Grid("Cells", caption, ["Cell"], columns, rows)


def cost_table(submission: Submission) -> Grid:
    cost = submission.cost
    tokens = reported(TOKEN_COUNTS, [cost])
    row: GridRow = ([submission.system.title], [*cost_entries(cost), *count_entries(cost, tokens)])
    caption = f"The board cannot check these figures. {COST_CAPTION}"
    return Grid("Cost", caption, ["System"], [*COST_COLUMNS, *tokens.values()], [row])
