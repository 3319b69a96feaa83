"""When a cell counts, its grade, and the verdict on a question's cells."""

from dataclasses import replace

import pytest

from umtbench.analysis.gap import Interval
from umtbench.analysis.grades import CellFigures, Fault, Grade, show_gain
from umtbench.analysis.questions import DATASETS, LANGUAGES
from umtbench.analysis.verdicts import Evidence, judge_cells

GOOD = CellFigures(gain=Interval(20, 18, 22), share=Interval(0.8, 0.75, 0.85), untranslated=20)
BAD = replace(GOOD, gain=Interval(1, 0, 2))


@pytest.mark.parametrize(
    ("change", "fault"),
    [
        ({"gain": Interval(4.96, 4.9, 5.02)}, Fault.SMALL_GAIN),
        ({"gain": Interval(8, 4.99, 11)}, Fault.UNSURE_GAIN),
        ({"has_collapsed_lexicon": True}, Fault.COLLAPSED),
        ({"untranslated": 20.1}, Fault.UNTRANSLATED),
        ({"in_target_script": False}, Fault.OTHER_SCRIPT),
        ({"has_run_at_floor": True}, Fault.AT_FLOOR),
        ({"has_failed_run": True}, Fault.FAILED_RUN),
    ],
)
def test_any_one_fault_fails_a_cell(change, fault):
    figures = replace(GOOD, **change)
    assert (figures.faults, figures.grade) == ([fault], Grade.FAILS)


def test_the_grade_follows_the_lower_end_of_the_share():
    grades = [replace(GOOD, share=Interval(0.9, low, 1)).grade for low in (0.49, 0.5, 0.749, 0.75)]
    assert grades == [Grade.BEATS_COPYING, Grade.HALFWAY, Grade.HALFWAY, Grade.NEAR]
    assert replace(GOOD, share=None).grade is Grade.BEATS_COPYING


def test_a_figure_beside_the_bar_is_not_rounded_onto_it():
    assert show_gain(Interval(4.96, 3.04, 6.88)) == "+4.96 [+3.0, +6.9]"


def test_a_verdict_is_the_lowest_grade_and_a_failing_control_is_named():
    halfway = replace(GOOD, share=Interval(0.6, 0.55, 0.65))
    verdict = judge_cells(DATASETS, [Evidence("a", figures=GOOD), Evidence("b", figures=halfway)])
    assert (verdict.word, verdict.reason) == (
        "Halfway to supervised",
        "closes 60% [55, 65] of the gap in the lowest of 2 cells",
    )
    verdict = judge_cells(LANGUAGES, [Evidence("a", figures=BAD, control="c", control_figures=BAD)])
    assert (verdict.word, verdict.caveats) == (
        "Fails",
        ["the control fails too, so the figures do not show the cause"],
    )


def test_pairs_of_different_sizes_give_no_conclusion_about_languages():
    evidence = Evidence("a", figures=BAD, control="c", control_figures=GOOD, differences=["training sizes"])
    verdict = judge_cells(LANGUAGES, [evidence])
    assert (verdict.kind, verdict.word) == ("untested", "No conclusion")
